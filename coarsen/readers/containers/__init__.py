"""The rows or objects of a CSV, JSON or Parquet file, whatever they mean."""
