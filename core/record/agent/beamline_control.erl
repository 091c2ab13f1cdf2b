%% What the agent and the collector share: when events are kept, why that has stopped, and what they
%% have cost. It is an array of atomics, since the agent cannot wait for a turn in the collector's
%% mailbox.
-module(beamline_control).
-export([new/1, open_gate/1, show_open/2, has_begun/2, has_ended/2, clamp/2]).
-export([set_paused/3, is_paused/3, stop/2, is_going_on/1, status/1]).
-export([add_events/2, add_cost/3, take_cost/2, await_run/2, take_awaited/2]).
-export_type([control/0]).

-opaque control() :: atomics:atomics_ref().

%% The places in the array. After them comes a bit for each hash of a pid that is awaited.
-define(FROM, 1).
-define(UNTIL, 2).
-define(IS_OPEN, 3).
-define(EVENTS, 4).
-define(WORK, 5).
-define(SPAN_WORK, 6).
-define(PAID_IN_ADVANCE, 7).
%% Each of these is the start of the last pause, and is followed by its end.
-define(EVENTS_PAUSE, 8).
-define(SPANS_PAUSE, 10).
-define(STOP, 12).
-define(AWAITED_BITS, (1 bsl 23)).
-define(BITS_IN_A_WORD, 32).

%% What ?STOP holds.
-define(GOING_ON, 0).
-define(ASKED, 1).
-define(OUT_OF_MEMORY, 2).
-define(TOO_FAST, 3).

-define(NEVER, (1 bsl 62)).

-spec new(beamline_agent:settings()) -> control().
new(Settings) ->
    Control = atomics:new(?STOP + awaited_words(Settings), []),
    atomics:put(Control, ?FROM, ?NEVER),
    atomics:put(Control, ?UNTIL, ?NEVER),
    Control.

-spec awaited_words(beamline_agent:settings()) -> non_neg_integer().
awaited_words(#{backend := bifs, mode := trace}) -> ?AWAITED_BITS div ?BITS_IN_A_WORD;
awaited_words(_) -> 0.

-spec open_gate(control()) -> ok.
open_gate(Control) ->
    atomics:put(Control, ?FROM, erlang:monotonic_time()),
    show_open(true, Control).

%% For status/1.
-spec show_open(boolean(), control()) -> ok.
show_open(true, Control) -> atomics:put(Control, ?IS_OPEN, 1);
show_open(false, Control) -> atomics:put(Control, ?IS_OPEN, 0).

-spec has_begun(integer(), control()) -> boolean().
has_begun(Time, Control) -> Time >= atomics:get(Control, ?FROM).

-spec has_ended(integer(), control()) -> boolean().
has_ended(Time, Control) -> Time > atomics:get(Control, ?UNTIL).

%% To the time of the stop.
-spec clamp(integer(), control()) -> integer().
clamp(Time, Control) -> min(Time, atomics:get(Control, ?UNTIL)).

%% Gives the time of the change.
-spec set_paused(beamline_budget:kind(), boolean(), control()) -> integer().
set_paused(Kind, IsPaused, Control) ->
    Now = erlang:monotonic_time(),
    case IsPaused of
        true ->
            atomics:put(Control, pause_of(Kind), Now),
            atomics:put(Control, pause_of(Kind) + 1, ?NEVER);
        false ->
            atomics:put(Control, pause_of(Kind) + 1, Now)
    end,
    Now.

-spec is_paused(beamline_budget:kind(), integer(), control()) -> boolean().
is_paused(Kind, Time, Control) ->
    Time < atomics:get(Control, pause_of(Kind) + 1) andalso
        Time > atomics:get(Control, pause_of(Kind)).

-spec pause_of(beamline_budget:kind()) -> pos_integer().
pause_of(events) -> ?EVENTS_PAUSE;
pause_of(spans) -> ?SPANS_PAUSE.

%% The first reason counts. Events up to now are still kept, however late they are read.
-spec stop(asked | memory | rate, control()) -> ok.
stop(Reason, Control) ->
    Code = map_get(Reason, #{asked => ?ASKED, memory => ?OUT_OF_MEMORY, rate => ?TOO_FAST}),
    case atomics:compare_exchange(Control, ?STOP, ?GOING_ON, Code) of
        ok -> atomics:put(Control, ?UNTIL, erlang:monotonic_time());
        _ -> ok
    end.

-spec is_going_on(control()) -> boolean().
is_going_on(Control) -> atomics:get(Control, ?STOP) =:= ?GOING_ON.

-spec status(control()) -> #{stop := atom(), events := integer(), is_open := boolean()}.
status(Control) ->
    Stop =
        case atomics:get(Control, ?STOP) of
            ?GOING_ON -> none;
            ?ASKED -> asked;
            ?OUT_OF_MEMORY -> memory;
            ?TOO_FAST -> rate
        end,
    #{
        stop => Stop,
        events => atomics:get(Control, ?EVENTS),
        is_open => atomics:get(Control, ?IS_OPEN) =:= 1
    }.

%% Gives the total.
-spec add_events(non_neg_integer(), control()) -> integer().
add_events(Count, Control) -> atomics:add_get(Control, ?EVENTS, Count).

-spec add_cost(beamline_budget:kind(), integer(), control()) -> ok.
add_cost(events, Nanoseconds, Control) -> atomics:add(Control, ?WORK, Nanoseconds);
add_cost(spans, Nanoseconds, Control) -> atomics:add(Control, ?SPAN_WORK, Nanoseconds).

%% The nanoseconds for events and for spans since the last call. `Advance' is what the events that
%% are still waiting will cost.
-spec take_cost(integer(), control()) -> {integer(), integer()}.
take_cost(Advance, Control) ->
    Paid = atomics:exchange(Control, ?PAID_IN_ADVANCE, Advance),
    {
        atomics:exchange(Control, ?WORK, 0) + Advance - Paid,
        atomics:exchange(Control, ?SPAN_WORK, 0)
    }.

%% The agent is told when this process next runs, if runs come to the collector.
-spec await_run(pid(), control()) -> ok.
await_run(Pid, Control) ->
    {Word, Bit} = awaited_bit(Pid),
    case atomics:info(Control) of
        #{size := ?STOP} -> ok;
        _ -> atomics:put(Control, Word, atomics:get(Control, Word) bor Bit)
    end.

-spec take_awaited(pid(), control()) -> boolean().
take_awaited(Pid, Control) ->
    {Word, Bit} = awaited_bit(Pid),
    atomics:get(Control, Word) band Bit =/= 0 andalso atomics:sub(Control, Word, Bit) =:= ok.

-spec awaited_bit(pid()) -> {Word :: pos_integer(), Bit :: pos_integer()}.
awaited_bit(Pid) ->
    Hash = erlang:phash2(Pid, ?AWAITED_BITS),
    {?STOP + 1 + Hash div ?BITS_IN_A_WORD, 1 bsl (Hash rem ?BITS_IN_A_WORD)}.
