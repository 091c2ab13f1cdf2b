%% The processes that work hardest, have the longest mailboxes or are the largest. They are ranked by the
%% fields that wake nobody, and only the few that come first are asked for more.
-module(beamline_top).
-export([run/3]).

-define(BY_REDUCTIONS, 25).
-define(BY_SIZE, 10).
-define(SHORTEST_INTERVAL_MS, 1000).
%% Among many processes it looks less often, so as to take a hundredth of one scheduler at most.
-define(REST_PER_ROUND, 100).

-type row() :: {pid(), Reductions :: integer(), Mailbox :: integer(), Heap :: integer()}.

-spec run(beamline_link:link(), beamline_agent:settings(), [pid() | port()]) -> no_return().
run(Link, #{interval := Interval}, Own) ->
    Since = erlang:monotonic_time(),
    Totals = maps:from_list([{Pid, Total} || {Pid, Total, _, _} <- scan(Own)]),
    receive after ?SHORTEST_INTERVAL_MS div 4 -> ok end,
    loop(Link, max(Interval, ?SHORTEST_INTERVAL_MS), Own, Since, Totals).

-spec loop(beamline_link:link(), pos_integer(), [pid() | port()], integer(), #{pid() => integer()}) -> no_return().
loop(Link, Interval, Own, Since, Before) ->
    Time = erlang:monotonic_time(),
    {Work, Totals} = beamline_largest:timed(fun() -> look(Link, Own, Time, Time - Since, Before) end),
    receive after max(Interval, ?REST_PER_ROUND * Work div 1000000) -> loop(Link, Interval, Own, Time, Totals) end.

-spec look(beamline_link:link(), [pid() | port()], integer(), integer(), #{pid() => integer()}) -> #{pid() => integer()}.
look(Link, Own, Time, Elapsed, Before) ->
    Scanned = scan(Own),
    Rows = [setelement(2, Row, max(Total - maps:get(Pid, Before, 0), 0) * 1000000000 div Elapsed) ||
               {Pid, Total, _, _} = Row <- Scanned],
    Chosen = lists:usort(first(2, ?BY_REDUCTIONS, Rows) ++ first(3, ?BY_SIZE, Rows) ++ first(4, ?BY_SIZE, Rows)),
    Totals = maps:from_list([{Pid, Total} || {Pid, Total, _, _} <- Scanned]),
    beamline_link:records(Link, [{top, Time, lists:flatmap(fun describe/1, Chosen)}]),
    %% Answering has cost an idle process a few reductions, which are not its own work.
    Woken = [{Pid, Total} || {Pid, 0, _, _} <- Chosen, {_, Total} <- [process_info(Pid, reductions)]],
    maps:merge(Totals, maps:from_list(Woken)).

-spec scan([pid() | port()]) -> [row()].
scan(Own) ->
    [{Pid, Total, Mailbox, Heap} || Pid <- processes() -- Own,
                                    [{_, Total}, {_, Mailbox}, {_, Heap}] <- [process_info(Pid, [reductions, message_queue_len, heap_size])]].

-spec first(2..4, pos_integer(), [row()]) -> [row()].
first(Field, Count, Rows) ->
    beamline_largest:greatest(Count, [{element(Field, Row), Row} || Row <- Rows, element(Field, Row) > 0]).

-spec describe(row()) -> [tuple()].
describe({Pid, Reductions, Mailbox, _}) ->
    [{Pid, beamline_census:name(Pid), Reductions, Memory, Mailbox, beamline_census:spell(Function)} ||
        [{_, Memory}, {_, Function}] <- [process_info(Pid, [memory, current_function])]].
