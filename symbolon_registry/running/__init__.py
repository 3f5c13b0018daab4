"""From a contract and the code that should keep it to a report: what the code may do, and what is excused."""
