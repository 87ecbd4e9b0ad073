"""The neural planner's inference. It proposes, prunes and ranks, and all that it proposes is gated like any branch."""
