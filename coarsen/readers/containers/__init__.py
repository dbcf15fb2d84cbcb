"""The rows or objects of a CSV, JSON, Parquet or Arrow file, whatever they mean."""
