%% The time is `early' for an event from before the recording began that still says who is there.
-record(event, {
    time :: integer() | early,
    scheduler :: integer() | undefined,
    subject :: term(),
    tag :: atom(),
    data = [] :: list()
}).
