"""What a step gives: plain, serialisable data that the screen and every export can render."""
