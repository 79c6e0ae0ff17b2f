"""One module a stage: the tasks that it needs done in the store, and the tables that it leaves."""
