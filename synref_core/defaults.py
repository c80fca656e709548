"""Names that the command line's help needs, kept where nothing heavy is imported."""

SYSTEM_NAMES = ("baseline", "whitening", "supervector", "enhanced", "neural")
BLOCK_NAMES = ("baseline", "rate", "whitening", "zca", "scaling", "subtraction")

SYSTEM = "enhanced"
BLOCKS = ("whitening", "rate", "baseline")  # those of LB19's full system
VOICES = "portable"
ENCODER = "openai/whisper-small"
RECOGNISER = "openai/whisper-small"
FOLDS = 5
MAX_EXCLUDED = 0.2
