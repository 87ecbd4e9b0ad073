"""Other road users, seen and unseen, and what they may do."""
