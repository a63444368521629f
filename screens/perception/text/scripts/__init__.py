"""Reading the scripts that PP-OCRv6 has no letters for: Cyrillic, Korean, Arabic and Devanagari."""
