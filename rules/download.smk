rule fetch:
    input:
        [],
