%% The node's counters, read at an interval with BIFs alone, since a release may lack runtime_tools.
-module(beamline_samples).
-export([prepare/2, run/2]).
-export_type([samples/0, key/0, reading/0]).

%% A series is a metric, by its id in core/model/metric.c, and the subject that it is of.
-type key() :: {Metric :: atom(), Subject :: binary() | atom() | pos_integer()}.
-type reading() :: {key(), number()}.

%% What the VM only adds up. A rate is the difference of two of these.
-record(totals, {
    time :: integer(),
    cpu_seconds :: float(),
    cost :: integer() | unknown,
    busy :: [{Scheduler :: pos_integer(), Active :: integer(), Total :: integer()}],
    microstates :: beamline_microstates:totals()
}).

-record(samples, {
    context :: beamline_agent:context(),
    largest :: beamline_largest:largest(),
    limits :: beamline_limits:limits(),
    cost :: beamline_cost:cost() | unknown,
    backend :: atom(),
    microstates :: beamline_microstates:microstates(),
    totals :: #totals{} | undefined,
    numbers = #{} :: #{key() => non_neg_integer()},
    next_number = 0 :: non_neg_integer()
}).
-opaque samples() :: #samples{}.

-define(NODE, <<>>).
-define(CLOCK_TICKS_PER_SECOND, 100).

%% It looks at the largest processes now, while waking them shows nowhere.
-spec prepare(beamline_agent:context(), beamline_agent:settings()) -> samples().
prepare(Context, #{mailboxes := Names, backend := Backend} = Settings) ->
    Microstates = beamline_microstates:start(),
    %% The kernel turns this off again when the agent ends, unless someone else wants it.
    _ = erlang:system_flag(scheduler_wall_time, true),
    {_, Largest} = beamline_largest:sample(beamline_largest:new(Context, Names)),
    Cost =
        case is_cost_measured(Settings) of
            true -> map_get(cost, Context);
            false -> unknown
        end,
    #samples{
        context = Context,
        largest = Largest,
        limits = beamline_limits:new(Backend),
        cost = Cost,
        backend = Backend,
        microstates = Microstates
    }.

%% Call counters, probes and sums of migrations do their work where it cannot be timed.
-spec is_cost_measured(beamline_agent:settings()) -> boolean().
is_cost_measured(#{mode := Mode, aspects := Aspects} = Settings) ->
    not (Mode =:= count orelse is_map_key(probe_command, Settings) orelse
        lists:member(migrations, Aspects)).

-spec run(samples(), beamline_agent:settings()) -> no_return().
run(#samples{context = #{is_open := IsOpen}} = Samples, #{interval := Interval} = Settings) ->
    Due = erlang:monotonic_time(millisecond) + Interval,
    Next =
        case IsOpen() of
            true -> sample(Samples);
            false -> Samples#samples{totals = undefined}
        end,
    Left = max(Due - erlang:monotonic_time(millisecond), 1),
    {Current, Microstates} = beamline_microstates:sleep(Left, Settings, Next#samples.microstates),
    run(Next#samples{microstates = Microstates}, Current).

%% A rate is of the interval that has just ended, so it stands at the start of that.
-spec sample(samples()) -> samples().
sample(#samples{context = #{own := Own}, totals = Before} = Samples) ->
    Time = erlang:monotonic_time(),
    {Limits, NextLimits} = beamline_limits:sample(Samples#samples.limits),
    Levels = counts(Own) ++ memory() ++ Limits ++ distribution(Own),
    Totals = totals(Samples),
    %% Only now, when our other processes that woke at the same moment have had their turn.
    Queues = run_queues(),
    {Sizes, Largest} = beamline_largest:sample(Samples#samples.largest),
    Rates =
        case Before of
            undefined -> [];
            #totals{time = Since} -> [{Since, rates(Before, Totals)}]
        end,
    send(Time, [{Time, Queues ++ Levels ++ Sizes} | Rates], Samples#samples{
        totals = Totals, largest = Largest, limits = NextLimits
    }).

%% A series that is no longer read is retired, so that there are few however long this runs.
-spec send(integer(), [{integer(), [reading()]}], samples()) -> samples().
send(Now, Rows, Samples) ->
    #samples{context = #{link := Link}, numbers = Known, next_number = Next} = Samples,
    Keys = [Key || {_, Readings} <- Rows, {Key, _} <- Readings],
    New = lists:enumerate(Next, [Key || Key <- Keys, not is_map_key(Key, Known)]),
    Numbers = maps:merge(
        maps:with(Keys, Known), maps:from_list([{Key, Number} || {Number, Key} <- New])
    ),
    Defined = [{series, Number, Metric, spell(Subject)} || {Number, {Metric, Subject}} <- New],
    Retired = [{retired, Now, Number} || Number <- maps:values(maps:without(Keys, Known))],
    Values = [
        {samples, Time, [{map_get(Key, Numbers), Value} || {Key, Value} <- Readings]}
     || {Time, Readings} <- Rows
    ],
    beamline_link:records(Link, Defined ++ Retired ++ Values),
    Samples#samples{numbers = Numbers, next_number = Next + length(New)}.

-spec spell(binary() | atom() | integer()) -> binary().
spell(Subject) when is_atom(Subject) -> atom_to_binary(Subject);
spell(Subject) when is_integer(Subject) -> integer_to_binary(Subject);
spell(Subject) -> Subject.

-spec run_queues() -> [reading()].
run_queues() ->
    Lengths = statistics(run_queue_lengths_all),
    {Normal, [DirtyCpu, DirtyIo]} = lists:split(erlang:system_info(schedulers), Lengths),
    [
        {{run_queues, ?NODE}, lists:sum(Normal)},
        {{dirty_cpu_queue, ?NODE}, DirtyCpu},
        {{dirty_io_queue, ?NODE}, DirtyIo}
    ] ++
        [{{run_queue, Number}, Length} || {Number, Length} <- lists:enumerate(Normal)].

-spec counts([pid() | port()]) -> [reading()].
counts(Own) ->
    {Pids, Ports} = lists:partition(fun erlang:is_pid/1, Own),
    [
        {{schedulers_online, ?NODE}, erlang:system_info(schedulers_online)},
        {{processes, ?NODE}, erlang:system_info(process_count) - length(Pids)},
        {{ports, ?NODE}, erlang:system_info(port_count) - length(Ports)},
        {{atoms, ?NODE}, erlang:system_info(atom_count)}
    ].

-spec memory() -> [reading()].
memory() ->
    try erlang:memory([total, processes, binary, ets, code, atom, system]) of
        Kinds -> [{{memory, Kind}, Bytes} || {Kind, Bytes} <- Kinds]
    catch
        error:notsup -> []
    end.

%% The VM's own queue, which suspends senders when it passes the limit. The port holds only the
%% little that has been handed to the driver.
-spec distribution([pid() | port()]) -> [reading()].
distribution(Own) ->
    Nodes = [
        Node
     || {Node, Controller} <- erlang:system_info(dist_ctrl), not lists:member(Controller, Own)
    ],
    case lists:flatmap(fun distribution_queue/1, Nodes) of
        [] -> [];
        Queues -> [{{distribution_limit, ?NODE}, erlang:system_info(dist_buf_busy_limit)} | Queues]
    end.

%% Empty for a connection that has just closed. Its handle is a field of net_kernel's record.
-spec distribution_queue(node()) -> [reading()].
distribution_queue(Node) ->
    try
        [Connection] = ets:lookup(sys_dist, Node),
        [Handle] = [
            Field
         || {_, Reference} = Field <- tuple_to_list(Connection), is_reference(Reference)
        ],
        apply(erlang, dist_get_stat, [Handle])
    of
        {ok, _, _, Bytes} when is_integer(Bytes) -> [{{distribution_queue, Node}, Bytes}];
        _ -> []
    catch
        error:_ -> []
    end.

-spec totals(samples()) -> #totals{}.
totals(#samples{cost = Cost, backend = Backend, microstates = Microstates}) ->
    #totals{
        time = erlang:monotonic_time(),
        cpu_seconds = cpu_seconds(Backend),
        cost =
            case Cost of
                unknown -> unknown;
                _ -> beamline_cost:total(Cost)
            end,
        busy = lists:sort(list_if_on(statistics(scheduler_wall_time_all))),
        microstates = beamline_microstates:totals(Microstates)
    }.

%% The program can turn a statistic off again.
-spec list_if_on(list() | undefined) -> list().
list_if_on(undefined) -> [];
list_if_on(List) -> List.

%% statistics(runtime) leaves out the system's time, and resets a figure that the program may read.
-spec cpu_seconds(atom()) -> float().
cpu_seconds(nif) ->
    beamline_tracer:cpu_ns() / 1.0e9;
cpu_seconds(_) ->
    case prim_file:read_file("/proc/self/stat") of
        {ok, Stat} ->
            AfterName = lists:last(binary:split(Stat, <<") ">>, [global])),
            [User, System] = lists:sublist(binary:split(AfterName, <<" ">>, [global]), 12, 2),
            (binary_to_integer(User) + binary_to_integer(System)) / ?CLOCK_TICKS_PER_SECOND;
        {error, _} ->
            element(1, statistics(runtime)) / 1000
    end.

-spec rates(#totals{}, #totals{}) -> [reading()].
rates(Before, After) ->
    Seconds = (After#totals.time - Before#totals.time) / 1.0e9,
    Cores = (After#totals.cpu_seconds - Before#totals.cpu_seconds) / Seconds,
    [{{cpu_time, ?NODE}, rounded(Cores)}] ++ busy_rates(Before#totals.busy, After#totals.busy) ++
        microstate_rates(Before#totals.microstates, After#totals.microstates) ++
        cost_rate(Before#totals.cost, After#totals.cost, Seconds).

-spec cost_rate(integer() | unknown, integer() | unknown, float()) -> [reading()].
cost_rate(unknown, _, _) ->
    [];
cost_rate(Before, After, Seconds) ->
    [{{recorder_cost, ?NODE}, rounded((After - Before) / 1.0e7 / Seconds)}].

-spec busy_rates(list(), list()) -> [reading()].
busy_rates(Before, After) when Before =:= []; length(Before) =/= length(After) ->
    [];
busy_rates(Before, After) ->
    Share = fun({_, WasActive, WasTotal}, {_, Active, Total}) ->
        (Active - WasActive) / max(Total - WasTotal, 1)
    end,
    {Normal, Dirty} = lists:split(
        erlang:system_info(schedulers), lists:zipwith(Share, Before, After)
    ),
    {DirtyCpu, DirtyIo} = lists:split(erlang:system_info(dirty_cpu_schedulers), Dirty),
    [
        {{schedulers_busy, ?NODE}, rounded(lists:sum(Normal))},
        {{dirty_cpu_busy, ?NODE}, rounded(lists:sum(DirtyCpu))},
        {{dirty_io_busy, ?NODE}, rounded(lists:sum(DirtyIo))}
    ] ++
        [
            {{scheduler_busy, Number}, rounded(100 * Busy)}
         || {Number, Busy} <- lists:enumerate(Normal)
        ].

-spec microstate_rates(beamline_microstates:totals(), beamline_microstates:totals()) -> [reading()].
microstate_rates(Before, After) ->
    [
        {{microstate, Name}, rounded(Share)}
     || {Name, Share} <- beamline_microstates:rates(Before, After)
    ].

-spec rounded(number()) -> float().
rounded(Number) ->
    round(Number * 1000) / 1000.
