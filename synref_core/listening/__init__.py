"""The listening test of LB19 IV-B: its stimuli, its design, its page and its folder."""
