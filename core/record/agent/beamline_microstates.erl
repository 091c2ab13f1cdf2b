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

%% The guard reads `shared' too, when it cleans up. Its places are named below.
-record(microstates, {
    shared :: atomics:atomics_ref(),
    time = 0 :: integer(),
    switches = 0 :: integer()
}).
-opaque microstates() :: #microstates{}.

%% ?OFF or ?ON as we last set it, or ?OF_THE_PROGRAM.
-define(FLAG, 1).
%% How long the accounting had been on at the last reading, in the ticks of os:perf_counter/0.
-define(COUNTED, 2).
%% Since when it has been counting on from there, if it is on.
-define(SINCE, 3).

-define(OFF, 0).
-define(ON, 1).
-define(OF_THE_PROGRAM, 2).

%% For the difference between the clocks of two cores.
-define(SLACK_MS, 10).
%% So many switches in a millisecond cost about a hundredth of one scheduler.
-define(MANY_SWITCHES, 50).

-spec start() -> microstates().
start() ->
    Microstates = #microstates{shared = atomics:new(3, [])},
    %% Last, when no sampler is left to turn it on again.
    beamline_guard:on_end({last, fun() -> turn(false, Microstates) end}),
    turn(true, Microstates),
    _ = read(Microstates),
    count_switches(Microstates).

-spec leave_to_program(microstates()) -> ok.
leave_to_program(#microstates{shared = Shared}) ->
    atomics:put(Shared, ?FLAG, ?OF_THE_PROGRAM).

-spec is_ours(microstates()) -> boolean().
is_ours(#microstates{shared = Shared}) ->
    atomics:get(Shared, ?FLAG) =/= ?OF_THE_PROGRAM.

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
    Step = fun({Wanted, Until}, Current) ->
        turn(Wanted, Counted),
        Left = Now + round(Until * Milliseconds) - erlang:monotonic_time(millisecond),
        beamline_samplers:sleep(max(Left, 0), Current)
    end,
    {lists:foldl(Step, Settings, Steps), Counted}.

%% The sampler can be killed at any point. So ?FLAG says ?ON from before the accounting is turned
%% on until after it is turned off, and ?SINCE is set both before and after it is turned on.
-spec turn(boolean(), microstates()) -> ok.
turn(Wanted, #microstates{shared = Shared} = Microstates) ->
    case {Wanted, atomics:get(Shared, ?FLAG)} of
        {true, ?OFF} ->
            atomics:put(Shared, ?SINCE, os:perf_counter()),
            atomics:put(Shared, ?FLAG, ?ON),
            set_flag(true, ?ON, Microstates),
            atomics:put(Shared, ?SINCE, os:perf_counter());
        {false, ?ON} ->
            _ = read(Microstates),
            set_flag(false, ?OFF, Microstates);
        _ ->
            ok
    end.

%% The old value shows whether the program has set the flag meanwhile.
-spec set_flag(boolean(), ?OFF | ?ON, microstates()) -> ok.
set_flag(Wanted, Flag, #microstates{shared = Shared} = Microstates) ->
    case
        is_ours(Microstates) andalso erlang:system_flag(microstate_accounting, Wanted) =/= Wanted
    of
        true -> atomics:put(Shared, ?FLAG, Flag);
        false -> leave_to_program(Microstates)
    end.

%% Gives the VM's threads. While the accounting is on, their counters keep up with the clock. If
%% they have fallen behind it, the program has reset or stopped them, however long ago.
-spec read(microstates()) -> [map()].
read(#microstates{shared = Shared} = Microstates) ->
    Expected =
        atomics:get(Shared, ?COUNTED) +
            case atomics:get(Shared, ?FLAG) of
                ?ON -> os:perf_counter() - atomics:get(Shared, ?SINCE);
                _ -> 0
            end,
    Answer = statistics(microstate_accounting),
    Threads = [Thread || is_list(Answer), Thread <- Answer],
    %% A thread of another type keeps the time of its current sleep through a reset.
    Sums = [
        lists:sum(maps:values(Own))
     || #{type := Type, counters := Own} <- Threads, Type =:= scheduler orelse Type =:= aux
    ],
    Counted = lists:max([0 | Sums]),
    case Counted + erlang:convert_time_unit(?SLACK_MS, millisecond, perf_counter) < Expected of
        true -> leave_to_program(Microstates);
        false -> ok
    end,
    atomics:put(Shared, ?SINCE, os:perf_counter()),
    atomics:put(Shared, ?COUNTED, Counted),
    Threads.

-spec totals(microstates()) -> totals().
totals(Microstates) ->
    Add = fun(One, Sum) -> maps:merge_with(fun(_, A, B) -> A + B end, One, Sum) end,
    lists:foldl(Add, #{}, [Own || #{type := scheduler, counters := Own} <- read(Microstates)]).

%% Each state's share, in percent, of the time in which the accounting was on.
-spec rates(Before :: totals(), After :: totals()) -> [{atom(), float()}].
rates(Before, After) ->
    Spent = maps:map(fun(Name, Ticks) -> max(Ticks - maps:get(Name, Before, 0), 0) end, After),
    All = lists:sum(maps:values(Spent)),
    [{Name, 100 * Ticks / All} || All > 0, {Name, Ticks} <- lists:sort(maps:to_list(Spent))].
