rule webarchives:
    input:
        [],
