"""Events: AIS gaps under way, loitering, close approaches and rendezvous.

Each finder gives every case that meets its definition, with a `routine` cause for those that have
an ordinary one, and a sentence in `explanation`.
"""
