"""The revisions. Each spells out its own tables, since `records.tables` has only the latest."""
