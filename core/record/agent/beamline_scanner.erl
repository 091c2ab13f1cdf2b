%% Runs the jobs that go through every process, one at a time. The list of a large node's
%% processes takes megabytes, and so there is only ever one of it.
-module(beamline_scanner).
-export([start/1, run/2]).

-spec start(beamline_cost:cost()) -> pid().
start(Cost) ->
    beamline_guard:start_helper(fun() ->
        process_flag(fullsweep_after, 0),
        loop(Cost)
    end).

%% Gives the nanoseconds that the job worked, and its result.
-spec run(pid(), fun(() -> Result)) -> {integer(), Result}.
run(Scanner, Job) ->
    Tag = make_ref(),
    Scanner ! {self(), Tag, Job},
    receive
        {Tag, Timed} -> Timed
    end.

-spec loop(beamline_cost:cost()) -> no_return().
loop(Cost) ->
    receive
        {From, Tag, Job} -> From ! {Tag, beamline_cost:timed(Cost, Job)}
    end,
    garbage_collect(),
    loop(Cost).
