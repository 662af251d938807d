"""Fixed rules on where a title may start and end, which the network cannot overrule.

They keep a title true to its sentence. It may not start after a negation or an attribution, as
"Police say | the driver was drunk" would, nor end before one, as "The driver was drunk |, police
say" would.
"""

import numpy as np

from stream_seg.jit import short_kernel
from stream_seg.model.arrays import Array
from stream_seg.model.vocabulary import Vocabulary
from stream_seg.text.codes import COLON, FULL_STOP, QUESTION, WORD, Codes


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# They say nothing of the subject, so they earn a title nothing and cost it nothing.
SMALL_WORDS = _set(
    "a an the of to in on at for and or but is are was were be been has have had with as by from "
    "that this it its his her their after over says say will not"
)

# A title never ends with one of these.
DANGLING_WORDS = SMALL_WORDS | _set(
    "about against among because before between could despite during if into may might must my "
    "nor our should since so than these those though through toward towards under unless until "
    "upon very what when where whether which while who whom whose within without would your "
    "can shall do does did being also just mr mrs ms dr"
) - _set("it")

NEGATIONS = _set(
    "no not never none nor neither nobody nothing cannot without hardly barely scarcely unlikely "
    "isn't aren't wasn't weren't don't doesn't didn't hasn't haven't hadn't won't wouldn't can't "
    "couldn't shouldn't mustn't ain't false falsely untrue wrong wrongly fake hoax baseless "
    "unfounded unproven unverified unconfirmed myth deny denies denied denying denial "
    "if unless whether"
)
ATTRIBUTIONS = _set(
    "say says said according told claims claimed alleges alleged allegedly reportedly reported "
    "believe believes warns warned insists insisted argues argued"
)
# These bear on what follows them in the sentence, but not on what comes before.
FRAMES = _set(
    "saying tell tells telling claim claiming allege alleging allegation allegations accuse "
    "accuses accused accusing accusation accusations warn warning warnings insist insisting "
    "argue arguing believed think thinks thought suspect suspects suspected suggest suggests "
    "suggested suggesting suggestions report reports reporting rumor rumors rumour rumours "
    "speculation predict predicts predicted predicting expect expects expected estimate "
    "estimates estimated fear fears feared hope hopes hoped doubt doubts wrote writes tweeted "
    "posted contend contends contended maintains asserts asserted testified stated "
    "adds added adding describe describes described calls called calling reject rejects rejected "
    "dismiss dismisses dismissed dispute disputes disputed refute refutes refuted debunked "
    "refuse refuses refused fail fails failed prevent prevented avoid avoided averted ruled "
    "cleared acquitted lack instead could might would may maybe perhaps possibly possible "
    "apparently supposedly imagine suppose that"
)

# Like a negation, these need the rest of their clause: "the worst storm | since May".
RANKS = _set(
    "most least best worst largest biggest smallest highest lowest longest strongest deadliest "
    "busiest hottest coldest fastest oldest youngest only"
)

# Greetings, sign-offs and hand-overs. Only a plain sentence, as a last resort, may have one.
CHATTER_WORDS = _set(
    "hello hi hey goodbye bye welcome thank thanks joining joins correspondent "
    "reporter yeah okay ok uh um oh i i'm i've i'll i'd you you're you've you'll we we're we've "
    "we'll let's npr's goodnight"
)

# A word's *flags* are its code, with these bits in place of its id. Some come from the lists,
SMALL, DANGLING, CHATTER, BEARS_ON_NEXT, BEARS_ON_LAST, NEEDS_REST = (1 << bit for bit in range(6))
# and some from the word's sentence.
ENDS_SENTENCE, NO_START, NO_END = (1 << bit for bit in range(6, 9))
_LISTS = {
    SMALL: SMALL_WORDS,
    DANGLING: DANGLING_WORDS,
    CHATTER: CHATTER_WORDS,
    BEARS_ON_NEXT: NEGATIONS | ATTRIBUTIONS | FRAMES,
    BEARS_ON_LAST: NEGATIONS | ATTRIBUTIONS,
    NEEDS_REST: NEGATIONS | RANKS,
}
LISTED_WORDS = frozenset[str]().union(*_LISTS.values())

# Without a full stop the end of a sentence is a guess. A rule reaches past it for this many words
# from the word that it is about, unless the log odds of the guess are at least SURE.
REACH, SURE = 6, 2.0


def word_classes(vocabulary: Vocabulary) -> Array:
    """For each word id, the bits of the lists that have it. It must have all LISTED_WORDS."""
    classes = np.zeros(len(vocabulary), np.int64)
    for bit, words in _LISTS.items():
        classes[vocabulary.encode(list(words)) & WORD] |= bit
    return classes


@short_kernel
def apply_rules(
    codes: Codes, classes: Array, starts_sentence: Array, is_cut: bool, flags: Array
) -> None:
    """Fills `flags`. If the text `is_cut`, the rest of its last sentence might hold anything."""
    count, since = len(codes), -1
    for at in range(count):
        flags[at] = codes[at] & ~WORD | classes[codes[at] & WORD] | NO_START * (since >= 0)
        since = 0 if flags[at] & (BEARS_ON_NEXT | COLON) else since + (since >= 0)
        odds = starts_sentence[at + 1] if at + 1 < count else -SURE
        if codes[at] & FULL_STOP or odds > 0:
            flags[at] |= ENDS_SENTENCE
            if codes[at] & FULL_STOP or since >= (1 if odds >= SURE else REACH):
                since = -1
    until = REACH if is_cut else -1
    for at in range(count - 1, -1, -1):
        if codes[at] & FULL_STOP or (
            flags[at] & ENDS_SENTENCE and until >= (3 if starts_sentence[at + 1] >= SURE else REACH)
        ):
            until = -1
        flags[at] |= NO_END * (until >= 0)
        until = 0 if flags[at] & (BEARS_ON_LAST | QUESTION) else until + (until >= 0)
