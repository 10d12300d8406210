"""What all simulated services share: the clock, delays, faults, the journal and the DNS zones."""
