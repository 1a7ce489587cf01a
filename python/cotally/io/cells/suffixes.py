"""The endings of files' names. A file with any other is read as text."""

TEXT = {".csv", ".tsv", ".txt"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
PARQUET = {".parquet", ".pq"}
STATISTICAL = {".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"}
KNOWN = TEXT | WORKBOOKS | PARQUET | STATISTICAL | {".npy", ".gz"}
UNSUPPORTED = {
    *(".numbers", ".npz", ".pkl", ".rds", ".rda", ".rdata", ".feather", ".pdf", ".docx"),
    *(".json", ".jsonl", ".ndjson", ".xml", ".html", ".htm"),
    *(".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"),
}
