"""Programs for those who work on firstup. They are not in the wheel."""
