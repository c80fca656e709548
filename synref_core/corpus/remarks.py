"""What a transcriber adds to the spoken words: speaker tags and stage directions."""

import re

_ASIDE = re.compile(r"\(([^()]*)\)|\*+([^*]+)\*+")
_EVENT = re.compile(
    r"""\b((laugh|cough|sigh|breath|sniff|noise|inaudible|unintelligible|pause|music
      |applause)\w*
    | (chuckl|giggl|gasp|groan|grunt|moan|sob+|whisper|shout|yell|scream|mumbl|mutter|murmur|sneez
      |snort|scoff|yawn|inhal|exhal|stutter|stammer|hesitat|smil|grin+|nod+|shrug+|wink|frown|gulp
      |swallow|hum+|whistl|whimper|weep|wail|growl|snicker|hiccup|clap+|cheer|slam+|knock|beep|buzz
      |rustl|paus|overlap+|interrupt|clear(?=\w*\ (\w+\ )?throat))(e|es|s|ed|ing)?
    | cries|crying|sings|singing|rings|ringing|barks|barking|speaking|speaks|continues|trails
    | silence|crosstalk|indistinct|static|footsteps|chatter|smacks?|tears
    | voice\ (break|crack|trembl|shak)\w+)\b""",
    re.X,
)
_MANNER = re.compile(
    r"""(very\ )?((soft|quiet|loud|sad|calm|cold|slow|quick|nervous|sarcastic(al)?|excited|bitter
      |firm|warm|shy|tearful|cheerful|anxious|furious|hesitant|sharp|stern|playful|flat)ly
      |gently|angrily|happily|wearily|dryly)
    | angry|sarcastic|excited|annoyed|beat|aside|off[ ]?screen|v[ ]o|o[ ]s|cont'd|sotto[ ]voce
    | (rolls|shakes|raises|lowers|blows|closes)\ (\w+\ )?(eyes|head|voice|nose)
    | door\ (opens|closes)""",
    re.X,
)
# A remark has none of these, where a spoken aside mostly does: "(I laughed)", "(not the music)".
_SPOKEN = re.compile(
    r"^(the|and|or|but|no|just|that|what|if|stop|keep)\b|\b(i|we|you|me|my|our|your|it|is|was|not|\w+n't)\b"
)

_NAME = r"[^\W\d_][\w'-]*"
_TAG = re.compile(
    rf"(?:^|(?<=[.?!]\s)|(?<=>>))[ \t>-]*"
    rf"(?P<tag>(?:(?i:dr|mrs?|ms|prof)\.? )?{_NAME}(?: (?:{_NAME}|#?\d+)){{0,2}})"
    r"(?: *\([^()]*\))? *:(?!\d\d\b|//)(?=\s*(?P<next>\S))",
    re.M,
)
_ROLE = re.compile(
    r"(speaker|spk|spkr|participant|subject|person|voice|actor|[sp](?=\d))"
    r"[ _#-]*(\d+|[a-z]|one|two)?"
    r"|interviewe[re]|narrator|operator|moderator|caller|agent|customer|therapist",
    re.I,
)
# Words that people do say before a colon, which would otherwise pass for a name.
_OPENER = re.compile(
    r"""\b(listen|look|see|remember|note|notice|warning|caution|attention|danger|important|please
    |wait|stop|help|dear|hey|hi|hello|well|so|now|then|yes|yeah|no|okay|ok|oh|right|sorry|thanks|again
    |also|plus|but|and|however|anyway|besides|meanwhile|first|second|third|next|last|one|two|three
    |question|answer|problem|solution|result|reason|fact|rule|step|tip|hint|example|reminder|update
    |news|breaking|alert|error|conclusion|summary|verdict|lesson|chapter|part|plan|option|number
    |today|tomorrow|tonight|yesterday|\w+day|imagine|think|consider|beware|careful|behold|simple
    |easy|true|false|good|bad|correction|translation|quote|spoiler|moral|goal|idea|advice|truth
    |the|this|that|here|there|it|my|you|we|he|she|they|is|was|said|says|asked|\w+'s|\w{3,}ing
    |\w+(al|est|ous|ful|ent|ant|ate|ure|ere|ank|ort|ad|ct|st|nd|rd|mp|ck)ly)\b|^i\ """,
    re.X | re.I,
)


def drop_remarks(text: str) -> str:
    """Remove `ANNA:` and `(laughs softly)`, but not `Listen:` or `(the red one)`."""
    text = _ASIDE.sub(lambda m: " " if _is_direction(m[1] or m[2] or "") else m[0], text)
    return _TAG.sub(lambda m: " " if _is_speaker(m) else m[0], text)


def _is_direction(aside: str) -> bool:
    words = re.findall(r"[a-z']+", aside.lower())
    phrase = " ".join(words)
    if len(words) > 6 or _SPOKEN.search(phrase):
        return False
    return bool(_MANNER.fullmatch(phrase) or _EVENT.search(phrase))


def _is_speaker(match: re.Match[str]) -> bool:
    tag = match["tag"]
    if _ROLE.fullmatch(tag):
        return True
    if _OPENER.search(tag) or any(word[0].islower() for word in tag.split()):
        return False
    if tag.isupper():  # capitals mark a tag, unless all of the text is in them
        return not match.string.isupper() or tag.count(" ") < 2
    return not match["next"].islower() and not match["next"].isdigit()
