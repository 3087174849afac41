"""Live jobs: submitting, waiting and holding them, through a Shell."""
