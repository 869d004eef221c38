"""What a user takes away: spreadsheets, the report and the script."""
