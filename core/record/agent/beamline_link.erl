%% The way back to Beamline: frames as in core/import/spool/format.h. Only this module's process
%% can be held up by a slow reader. Everyone else queues a frame and goes on.
-module(beamline_link).
-export([
    start/2,
    send/3,
    records/2,
    event/3,
    batches/2,
    warn/3,
    text/2,
    flush/1,
    queued_bytes/1,
    is_congested/1,
    holds_more_than/2,
    total_bytes/1,
    own_parts/1
]).
-export_type([link/0, transport/0, add/0]).

-type transport() :: {socket, gen_tcp:socket()} | {relay, pid()}.
-opaque link() :: {pid(), atomics:atomics_ref()}.
-type add() :: fun((Record :: tuple(), Batch :: term()) -> term()).

-define(BATCH, 1000).
-define(QUEUED, 1).
-define(TOTAL, 2).
%% How much may be on its way to the bridge.
-define(WINDOW_BYTES, (2 bsl 20)).
-define(CONGESTED_BYTES, (4 bsl 20)).
-define(MOST_FRAMES_FOR_A_GUEST, 500).

%% The guests are other bridges, which get a copy of each frame.
-spec start(transport(), [pid()]) -> link().
start(Transport, Guests) ->
    Counters = atomics:new(2, []),
    Copiers = [beamline_guard:start_helper(fun() -> copy_to(Guest) end) || Guest <- Guests],
    {beamline_guard:start_helper(fun() -> loop({Transport, Copiers}, Counters, 0) end), Counters}.

-spec copy_to(pid()) -> no_return().
copy_to(Guest) ->
    receive
        Frame -> _ = erlang:send(Guest, {frame, self(), Frame}, [noconnect])
    end,
    copy_to(Guest).

%% A guest that falls behind gets no more, and so cannot fill the node's memory.
-spec keeps_up(pid()) -> boolean().
keeps_up(Copier) ->
    case process_info(Copier, message_queue_len) of
        {_, Length} -> Length < ?MOST_FRAMES_FOR_A_GUEST;
        undefined -> false
    end.

-spec send(link(), char(), iodata()) -> ok.
send({Sender, Counters}, Type, Payload) ->
    Frame = iolist_to_binary([Type, Payload]),
    atomics:add(Counters, ?QUEUED, byte_size(Frame)),
    atomics:add(Counters, ?TOTAL, byte_size(Frame)),
    Sender ! {frame, Frame},
    ok.

-spec records(link(), [tuple()]) -> ok.
records(_, []) ->
    ok;
records(Link, Records) ->
    send(Link, $T, term_to_binary(Records)).

%% One that the agent itself has seen, as {Subject, Tag, ...}.
-spec event(link(), integer(), tuple()) -> ok.
event(Link, Time, Event) ->
    records(Link, [{event, Time, undefined, Event}]).

%% For more records than should be in memory at once. `Produce' passes each to the function that it
%% is given, with the batch, and gives the last batch.
-spec batches(link(), fun((add(), term()) -> term())) -> ok.
batches(Link, Produce) ->
    Add = fun
        (Record, {?BATCH, Records}) ->
            records(Link, lists:reverse(Records)),
            case queued_bytes(Link) > ?WINDOW_BYTES of
                true -> flush(Link);
                false -> ok
            end,
            {1, [Record]};
        (Record, {Count, Records}) ->
            {Count + 1, [Record | Records]}
    end,
    {_, Last} = Produce(Add, {0, []}),
    records(Link, lists:reverse(Last)).

%% The sentence follows the node's name.
-spec warn(link(), atom(), unicode:chardata()) -> ok.
warn(Link, Code, Sentence) ->
    send(Link, $W, text("~ts~n~ts", [atom_to_list(Code), Sentence])).

-spec text(io:format(), [term()]) -> binary().
text(Format, Arguments) ->
    case unicode:characters_to_binary(io_lib:format(Format, Arguments)) of
        Text when is_binary(Text) -> Text
    end.

-spec flush(link()) -> ok.
flush({Sender, _}) ->
    Monitor = monitor(process, Sender),
    Sender ! {flush, self(), Monitor},
    receive
        Monitor ->
            demonitor(Monitor, [flush]),
            ok;
        {'DOWN', Monitor, _, _, _} ->
            ok
    end.

-spec queued_bytes(link()) -> integer().
queued_bytes({_, Counters}) ->
    atomics:get(Counters, ?QUEUED).

-spec is_congested(link()) -> boolean().
is_congested(Link) -> queued_bytes(Link) >= ?CONGESTED_BYTES.

%% A limit that is below what congestion alone explains is not held against it.
-spec holds_more_than(link(), integer()) -> boolean().
holds_more_than(Link, Bytes) -> queued_bytes(Link) > max(Bytes, 2 * ?CONGESTED_BYTES).

-spec total_bytes(link()) -> integer().
total_bytes({_, Counters}) ->
    atomics:get(Counters, ?TOTAL).

%% The ports and processes that are there only to carry the frames.
-spec own_parts(transport()) -> [pid() | port()].
own_parts({socket, Socket}) ->
    lists:filter(fun erlang:is_port/1, [Socket]);
own_parts({relay, Relay}) ->
    Controllers = [
        Controller
     || {Node, Controller} <- erlang:system_info(dist_ctrl), Node =:= node(Relay)
    ],
    case net_kernel:node_info(node(Relay), owner) of
        {ok, Owner} -> [Owner | Controllers];
        _ -> Controllers
    end.

-spec loop({transport(), Copiers :: [pid()]}, atomics:atomics_ref(), non_neg_integer()) ->
    no_return().
loop({Transport, Copiers} = Ways, Counters, Unanswered) ->
    receive
        {frame, Frame} when Unanswered < ?WINDOW_BYTES ->
            Pending = pass_on(Transport, Frame),
            atomics:sub(Counters, ?QUEUED, byte_size(Frame)),
            Left = lists:filter(fun keeps_up/1, Copiers),
            lists:foreach(fun(Copier) -> Copier ! Frame end, Left),
            loop({Transport, Left}, Counters, Unanswered + Pending);
        {flush, From, Tag} when Unanswered < ?WINDOW_BYTES ->
            await_answers(Unanswered),
            From ! Tag,
            loop(Ways, Counters, 0);
        {passed_on, Bytes} ->
            loop(Ways, Counters, Unanswered - Bytes)
    end.

-spec await_answers(non_neg_integer()) -> ok.
await_answers(0) ->
    ok;
await_answers(Unanswered) ->
    receive
        {passed_on, Bytes} -> await_answers(Unanswered - Bytes)
    end.

-spec pass_on(transport(), binary()) -> non_neg_integer().
pass_on({socket, Socket}, Frame) ->
    _ = gen_tcp:send(Socket, Frame),
    0;
pass_on({relay, Relay}, Frame) ->
    _ = erlang:send(Relay, {frame, self(), Frame}, [noconnect]),
    byte_size(Frame).
