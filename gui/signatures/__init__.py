"""The signature library, and the editor in which a published signature is typed in."""
