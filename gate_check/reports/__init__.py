"""The final report and JUnit XML, written from measured state."""
