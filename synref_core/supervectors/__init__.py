"""LM09: prosody, the UBM, MAP adaptation, T-norm and fusion."""
