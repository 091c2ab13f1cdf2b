%% What the schedulers spend their time on, by the VM's microstate accounting. That reads a clock at
%% each switch between processes, and takes an eighth of the throughput of a node that only makes
%% calls. So where there are many switches, it is on for a tenth of each interval.
%%
%% The VM has one flag for all who use the accounting. Once the program sets that flag or resets
%% the counters, the flag is left as the program sets it, also when the recording ends.
-module(beamline_microstates).
-export([start/0, sleep/3, totals/1, rates/2]).
-export_type([microstates/0, totals/0]).

-type totals() :: #{atom() => integer()}.

%% `ticks' holds the sum of the counters at their last reading, or ?OF_THE_PROGRAM. The guard
%% shares it.
-record(microstates, {
    ticks :: atomics:atomics_ref(),
    is_on = true :: boolean(),
    time = 0 :: integer(),
    switches = 0 :: integer()
}).
-opaque microstates() :: #microstates{}.

-define(OF_THE_PROGRAM, -1).
%% So many switches in a millisecond cost about a hundredth of one scheduler.
-define(MANY_SWITCHES, 50).

-spec start() -> microstates().
start() ->
    Microstates = #microstates{ticks = atomics:new(1, [])},
    case erlang:system_flag(microstate_accounting, true) of
        true -> leave_to_program(Microstates);
        %% Last, when no sampler is left to turn it on again.
        false -> beamline_guard:on_end({last, fun() -> turn(false, Microstates) end})
    end,
    count_switches(Microstates).

-spec leave_to_program(microstates()) -> ok.
leave_to_program(#microstates{ticks = Ticks}) ->
    atomics:put(Ticks, 1, ?OF_THE_PROGRAM).

-spec is_ours(microstates()) -> boolean().
is_ours(#microstates{ticks = Ticks}) ->
    atomics:get(Ticks, 1) =/= ?OF_THE_PROGRAM.

-spec count_switches(microstates()) -> microstates().
count_switches(Microstates) ->
    {Switches, _} = statistics(context_switches),
    Microstates#microstates{time = erlang:monotonic_time(millisecond), switches = Switches}.

%% As beamline_samplers:sleep/2, for the time between two samples. The tenth lies in its middle,
%% so that it is not filled with the work of sampling.
-spec sleep(pos_integer(), beamline_agent:settings(), microstates()) ->
    {beamline_agent:settings(), microstates()}.
sleep(Milliseconds, Settings, #microstates{time = Since, switches = Before} = Earlier) ->
    #microstates{time = Now, switches = Switches} = Counted = count_switches(Earlier),
    Steps =
        case Switches - Before > ?MANY_SWITCHES * max(Now - Since, 1) andalso is_ours(Counted) of
            true -> [{false, 0.45}, {true, 0.55}, {false, 1}];
            false -> [{true, 1}]
        end,
    Step = fun({Wanted, Until}, {Current, Microstates}) ->
        Turned = turn(Wanted, Microstates),
        Left = Now + round(Until * Milliseconds) - erlang:monotonic_time(millisecond),
        {beamline_samplers:sleep(max(Left, 0), Current), Turned}
    end,
    lists:foldl(Step, {Settings, Counted}, Steps).

-spec turn(boolean(), microstates()) -> microstates().
turn(IsOn, #microstates{is_on = IsOn} = Microstates) ->
    Microstates;
turn(Wanted, Microstates) ->
    %% Reading the counters notices a reset.
    _ = Wanted orelse totals(Microstates),
    %% The old value shows whether the program has set the flag meanwhile.
    case is_ours(Microstates) andalso erlang:system_flag(microstate_accounting, Wanted) of
        Wanted -> leave_to_program(Microstates);
        _ -> ok
    end,
    Microstates#microstates{is_on = Wanted}.

-spec totals(microstates()) -> totals().
totals(#microstates{ticks = Ticks} = Microstates) ->
    Add = fun(One, Sum) -> maps:merge_with(fun(_, A, B) -> A + B end, One, Sum) end,
    Threads = statistics(microstate_accounting),
    Totals = lists:foldl(Add, #{}, [
        Counters
     || is_list(Threads), #{type := scheduler, counters := Counters} <- Threads
    ]),
    All = lists:sum(maps:values(Totals)),
    case is_ours(Microstates) andalso 2 * All >= atomics:get(Ticks, 1) of
        true -> atomics:put(Ticks, 1, All);
        false -> leave_to_program(Microstates)
    end,
    Totals.

%% Each state's share, in percent, of the time in which the accounting was on.
-spec rates(Before :: totals(), After :: totals()) -> [{atom(), float()}].
rates(Before, After) ->
    Spent = maps:map(fun(Name, Ticks) -> max(Ticks - maps:get(Name, Before, 0), 0) end, After),
    All = lists:sum(maps:values(Spent)),
    [{Name, 100 * Ticks / All} || All > 0, {Name, Ticks} <- lists:sort(maps:to_list(Spent))].
