"""Word files and workbooks, which are zip archives of XML parts."""
