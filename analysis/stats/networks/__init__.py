"""Networks of genes and of patients: modules, fusion and clustering."""
