%% The node's counters, read at an interval with BIFs alone, since a release may lack runtime_tools.
-module(beamline_samples).
-export([prepare/2, run/2]).
-export_type([key/0, reading/0]).

%% A key is {Name, Unit} or {Name, Unit, RunQueue}, and a name is a format with its arguments.
-type key() :: tuple().
-type reading() :: {key(), number()}.

-define(CLOCK_TICKS_PER_SECOND, 100).

%% Called by the agent, which can undo it. It looks at the largest processes now, while waking them shows nowhere.
-spec prepare(beamline_agent:context(), beamline_agent:settings()) -> map().
prepare(#{link := Link, own := Own} = Context, #{interval := Interval, mailboxes := Names}) ->
    WasOn = erlang:system_flag(microstate_accounting, true),
    beamline_guard:on_end(fun() -> erlang:system_flag(microstate_accounting, WasOn) end),
    %% The kernel turns this off again when the agent ends, unless someone else wants it.
    _ = erlang:system_flag(scheduler_wall_time, true),
    {_, Largest} = beamline_largest:sample(beamline_largest:new(Context, Names)),
    #{link => Link, interval => Interval, own => Own, series => #{}, next => 0, totals => none, largest => Largest}.

-spec run(map(), fun(() -> boolean())) -> no_return().
run(#{interval := Interval} = State, IsOpen) ->
    Started = erlang:monotonic_time(millisecond),
    Next = case IsOpen() of true -> sample(State); false -> State#{totals := none} end,
    receive after max(Started + Interval - erlang:monotonic_time(millisecond), 1) -> run(Next, IsOpen) end.

%% A rate is of the interval that has just ended, so it stands at the start of that.
-spec sample(map()) -> map().
sample(#{totals := Before, largest := Largest, own := Own} = State) ->
    Time = erlang:monotonic_time(),
    Levels = run_queues() ++ counts(Own) ++ memory() ++ distribution(Own),
    Totals = totals(),
    {Sizes, Ranked} = beamline_largest:sample(Largest),
    Rates = [{Since, rates(Before, Totals)} || #{time := Since} <- [Before]],
    send(Time, [{Time, Levels ++ Sizes} | Rates], State#{totals := Totals, largest := Ranked}).

%% A series that is no longer read is retired, so that the number of them stays small however long this runs.
-spec send(integer(), [{integer(), [reading()]}], map()) -> map().
send(Now, Samples, #{link := Link, series := Known, next := Next} = State) ->
    Keys = [Key || {_, Readings} <- Samples, {Key, _} <- Readings],
    New = lists:enumerate(Next, [Key || Key <- Keys, not is_map_key(Key, Known)]),
    Series = maps:merge(maps:with(Keys, Known), maps:from_list([{Key, Number} || {Number, Key} <- New])),
    beamline_link:records(Link, [define(Number, Key) || {Number, Key} <- New] ++
                              [{retired, Now, Number} || {Key, Number} <- maps:to_list(Known), not is_map_key(Key, Series)] ++
                              [{samples, Time, [{map_get(Key, Series), Value} || {Key, Value} <- Readings]} || {Time, Readings} <- Samples]),
    State#{series := Series, next := Next + length(New)}.

-spec define(non_neg_integer(), tuple()) -> tuple().
define(Number, {Name, Unit}) -> define(Number, {Name, Unit, 0});
define(Number, {{Format, Arguments}, Unit, RunQueue}) -> {series, Number, beamline_link:text(Format, Arguments), Unit, RunQueue}.

-spec key(string(), atom()) -> tuple().
key(Name, Unit) ->
    {{Name, []}, Unit}.

-spec run_queues() -> [reading()].
run_queues() ->
    {Normal, [DirtyCpu, DirtyIo]} = lists:split(erlang:system_info(schedulers), statistics(run_queue_lengths_all)),
    [{key("Run queues", ''), lists:sum(Normal)}, {key("Run queue of dirty CPU", ''), DirtyCpu},
     {key("Run queue of dirty I/O", ''), DirtyIo} |
     [{{{"Run queue ~b", [Number]}, '', Number}, Length} || {Number, Length} <- lists:enumerate(Normal)]].

-spec counts([pid() | port()]) -> [reading()].
counts(Own) ->
    [{key("Schedulers online", ''), erlang:system_info(schedulers_online)},
     {key("Processes", ''), erlang:system_info(process_count) - length([Pid || Pid <- Own, is_pid(Pid)])},
     {key("Ports", ''), erlang:system_info(port_count) - length([Port || Port <- Own, is_port(Port)])}].

-spec memory() -> [reading()].
memory() ->
    try [{{{"Memory: ~s", [Kind]}, 'B'}, Bytes} ||
            {Kind, Bytes} <- erlang:memory([total, processes, binary, ets, code, atom, system])]
    catch error:notsup -> []
    end.

%% The VM's own queue, which suspends senders when it passes the limit. The port holds only the
%% little that has been handed to the driver.
-spec distribution([pid() | port()]) -> [reading()].
distribution(Own) ->
    Queues = [{{{"Distribution queue to ~ts", [Node]}, 'B'}, Bytes} ||
                 {Node, Controller} <- erlang:system_info(dist_ctrl), not lists:member(Controller, Own),
                 Bytes <- queued_bytes(Node)],
    case Queues of
        [] -> [];
        _ -> [{key("Distribution buffer limit", 'B'), erlang:system_info(dist_buf_busy_limit)} | Queues]
    end.

%% Empty for a connection that has just closed. Its handle is among the fields of net_kernel's record.
-spec queued_bytes(node()) -> [non_neg_integer()].
queued_bytes(Node) ->
    try [Bytes || Connection <- ets:lookup(sys_dist, Node),
                  {_, Reference} = Handle <- tuple_to_list(Connection), is_reference(Reference),
                  {ok, _, _, Bytes} <- [apply(erlang, dist_get_stat, [Handle])], is_integer(Bytes)]
    catch error:badarg -> []
    end.

-spec totals() -> map().
totals() ->
    Microstates = [Counters || Threads <- [statistics(microstate_accounting)], is_list(Threads),
                               #{type := scheduler, counters := Counters} <- Threads],
    #{time => erlang:monotonic_time(), cpu => cpu_seconds(),
      busy => lists:sort([Times || All <- [statistics(scheduler_wall_time_all)], is_list(All), Times <- All]),
      microstates => lists:foldl(fun(One, Sum) -> maps:merge_with(fun(_, A, B) -> A + B end, One, Sum) end, #{}, Microstates)}.

%% statistics(runtime) leaves out the system's time, and resets a figure that the program may read.
-spec cpu_seconds() -> float().
cpu_seconds() ->
    case prim_file:read_file("/proc/self/stat") of
        {ok, Stat} ->
            Fields = binary:split(lists:last(binary:split(Stat, <<") ">>, [global])), <<" ">>, [global]),
            lists:sum([binary_to_integer(Ticks) || Ticks <- lists:sublist(Fields, 12, 2)]) / ?CLOCK_TICKS_PER_SECOND;
        {error, _} ->
            element(1, statistics(runtime)) / 1000
    end.

-spec rates(map(), map()) -> [reading()].
rates(#{time := Since, cpu := CpuBefore, busy := BusyBefore, microstates := StatesBefore},
      #{time := Time, cpu := Cpu, busy := Busy, microstates := States}) ->
    Normal = erlang:system_info(schedulers),
    Dirty = Normal + erlang:system_info(dirty_cpu_schedulers),
    Shares = [{Number, (Active - ActiveBefore) / max(Total - TotalBefore, 1)} || length(Busy) =:= length(BusyBefore),
                 {{Number, ActiveBefore, TotalBefore}, {_, Active, Total}} <- lists:zip(BusyBefore, Busy)],
    Spent = [{Name, max(Now - maps:get(Name, StatesBefore, 0), 0)} || {Name, Now} <- lists:sort(maps:to_list(States))],
    AllSpent = lists:sum([Ticks || {_, Ticks} <- Spent]),
    Sum = fun(First, Last) -> rounded(lists:sum([Share || {Number, Share} <- Shares, Number >= First, Number =< Last])) end,
    [{key("CPU time got", cores), rounded((Cpu - CpuBefore) * 1.0e9 / (Time - Since))},
     {key("Schedulers busy", cores), Sum(1, Normal)},
     {key("Dirty CPU schedulers busy", cores), Sum(Normal + 1, Dirty)},
     {key("Dirty I/O schedulers busy", cores), Sum(Dirty + 1, length(Shares))}] ++
        [{{{"Scheduler ~b busy", [Number]}, '%'}, rounded(100 * Share)} || {Number, Share} <- Shares, Number =< Normal] ++
        [{{{"Microstate: ~s", [Name]}, '%'}, rounded(100 * Ticks / AllSpent)} || AllSpent > 0, {Name, Ticks} <- Spent].

-spec rounded(number()) -> float().
rounded(Number) ->
    round(Number * 1000) / 1000.
