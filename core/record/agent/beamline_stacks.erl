%% Samples the stacks of the processes that are running or could run.
-module(beamline_stacks).
-export([prepare/0, run/3]).

-define(DEPTH, 64).
-define(INTERVAL_MS, 10).
%% Among many processes it samples less often, so as to take a twentieth of one scheduler at most.
-define(REST_PER_ROUND, 20).
%% A history forgets its beginning, so a process that is still there is described again after this long.
-define(REMEMBERED_NS, 1000000000).

-spec prepare() -> ok.
prepare() ->
    Before = erlang:system_flag(backtrace_depth, ?DEPTH),
    beamline_guard:on_end(fun() -> erlang:system_flag(backtrace_depth, Before) end).

-spec run(beamline_link:link(), beamline_select:selection(), fun(() -> boolean())) -> no_return().
run(Link, Selection, IsOpen) ->
    loop(Link, Selection, IsOpen, #{}).

-spec loop(beamline_link:link(), beamline_select:selection(), fun(() -> boolean()), #{pid() => integer()}) -> no_return().
loop(Link, Selection, IsOpen, Described) ->
    {Work, Known} = beamline_largest:timed(fun() -> sample(Link, Selection, IsOpen, Described) end),
    receive after max(?INTERVAL_MS, ?REST_PER_ROUND * Work div 1000000) -> loop(Link, Selection, IsOpen, Known) end.

-spec sample(beamline_link:link(), beamline_select:selection(), fun(() -> boolean()), #{pid() => integer()}) -> #{pid() => integer()}.
sample(Link, Selection, IsOpen, Described) ->
    Time = erlang:monotonic_time(),
    Stacks = [{Pid, [{Module, Function, Arity} || {Module, Function, Arity, _} <- Trace]} ||
                 IsOpen(), Pid <- beamline_select:current(Selection), {_, First} <- [process_info(Pid, status)], is_active(First),
                 [{_, Status}, {_, [_ | _] = Trace}] <- [process_info(Pid, [status, current_stacktrace])], is_active(Status)],
    New = [Pid || {Pid, _} <- Stacks, not is_map_key(Pid, Described)],
    beamline_link:records(Link, lists:flatmap(fun beamline_census:describe/1, New) ++ [{stacks, Time, Stacks} || Stacks =/= []]),
    maps:merge(maps:filter(fun(_, Since) -> Time - Since < ?REMEMBERED_NS end, Described), maps:from_keys(New, Time)).

-spec is_active(atom()) -> boolean().
is_active(Status) ->
    Status =:= running orelse Status =:= runnable orelse Status =:= garbage_collecting.
