%% What the schedulers spend their time on, by the VM's microstate accounting. That reads a clock at
%% each switch between processes, and takes an eighth of the throughput of a node that only makes
%% calls. So where there are many switches, it is on for a tenth of each interval.
-module(beamline_microstates).
-export([start/0, sleep/3, totals/0, rates/2]).
-export_type([microstates/0, totals/0]).

-type totals() :: #{atom() => integer()}.

-record(ours, {is_on :: boolean(), time :: integer(), switches :: integer()}).
%% Once the program itself uses the accounting, it is left as the program sets it.
-opaque microstates() :: #ours{} | of_the_program.

%% So many switches in a millisecond cost about a hundredth of one scheduler.
-define(MANY_SWITCHES, 50).

-spec start() -> microstates().
start() ->
    WasOn = erlang:system_flag(microstate_accounting, true),
    %% Last, when no sampler is left to turn it on again.
    beamline_guard:on_end({last, fun() -> erlang:system_flag(microstate_accounting, WasOn) end}),
    case WasOn of
        true -> of_the_program;
        false -> count_switches(true)
    end.

-spec count_switches(boolean()) -> #ours{}.
count_switches(IsOn) ->
    {Switches, _} = statistics(context_switches),
    #ours{is_on = IsOn, time = erlang:monotonic_time(millisecond), switches = Switches}.

%% As beamline_samplers:sleep/2, for the time between two samples. The tenth lies in its middle,
%% so that it is not filled with the work of sampling.
-spec sleep(pos_integer(), beamline_agent:settings(), microstates()) ->
    {beamline_agent:settings(), microstates()}.
sleep(Milliseconds, Settings, of_the_program) ->
    {beamline_samplers:sleep(Milliseconds, Settings), of_the_program};
sleep(Milliseconds, Settings, #ours{is_on = IsOn, time = Since, switches = Before}) ->
    #ours{time = Now, switches = Switches} = Ours = count_switches(IsOn),
    Steps =
        case Switches - Before > ?MANY_SWITCHES * max(Now - Since, 1) of
            true -> [{false, 0.45}, {true, 0.55}, {false, 1}];
            false -> [{true, 1}]
        end,
    Step = fun({Wanted, Until}, {Current, Microstates}) ->
        Turned = turn(Wanted, Microstates),
        Left = Now + round(Until * Milliseconds) - erlang:monotonic_time(millisecond),
        {beamline_samplers:sleep(max(Left, 0), Current), Turned}
    end,
    lists:foldl(Step, {Settings, Ours}, Steps).

-spec turn(boolean(), microstates()) -> microstates().
turn(Wanted, #ours{is_on = IsOn} = Ours) when Wanted =/= IsOn ->
    case erlang:system_flag(microstate_accounting, Wanted) of
        IsOn -> Ours#ours{is_on = Wanted};
        Wanted -> of_the_program
    end;
turn(_, Microstates) ->
    Microstates.

-spec totals() -> totals().
totals() ->
    Add = fun(One, Sum) -> maps:merge_with(fun(_, A, B) -> A + B end, One, Sum) end,
    Threads = statistics(microstate_accounting),
    lists:foldl(Add, #{}, [
        Counters
     || is_list(Threads), #{type := scheduler, counters := Counters} <- Threads
    ]).

%% Each state's share, in percent, of the time in which the accounting was on.
-spec rates(Before :: totals(), After :: totals()) -> [{atom(), float()}].
rates(Before, After) ->
    Spent = maps:map(fun(Name, Ticks) -> max(Ticks - maps:get(Name, Before, 0), 0) end, After),
    All = lists:sum(maps:values(Spent)),
    [{Name, 100 * Ticks / All} || All > 0, {Name, Ticks} <- lists:sort(maps:to_list(Spent))].
