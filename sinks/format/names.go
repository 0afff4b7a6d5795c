package format

// Names lists the formats, with the default first.
func Names() []string { return []string{string(Arrow), string(Parquet), string(CSV), string(JSONL)} }
