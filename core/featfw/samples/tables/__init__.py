"""Reading a spreadsheet of paths and labels."""
