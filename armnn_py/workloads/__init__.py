"""One module per operator. Each defines its descriptor, `infer`, `configure` and `reference`; `core` does the rest."""
