%% Reads the VM's own call counters, once, when the recording ends.
-module(beamline_counts).
-export([send/4]).

-spec send(beamline_link:link(), beamline_trace:trace(), beamline_patterns:patterns(), [pid()]) -> ok.
send(Link, Trace, Patterns, Described) ->
    _ = beamline_trace:function(Trace, {'_', '_', '_'}, pause, [call_count, call_time]),
    %% Reading a function's times stops every scheduler for a moment, and reading its count does not.
    Counts = [{counts, Function, [{Pid, Calls, Seconds * 1000000 + Micro} || {Pid, Calls, Seconds, Micro} <- Times]} ||
                 Function <- beamline_patterns:wanted_functions(Patterns),
                 Count <- [beamline_trace:info(Trace, Function, call_count)], is_integer(Count), Count > 0,
                 [_ | _] = Times <- [beamline_trace:info(Trace, Function, call_time)]],
    Callers = lists:usort([Pid || {counts, _, Rows} <- Counts, {Pid, _, _} <- Rows]),
    _ = beamline_census:describe_all(Link, Callers -- Described),
    lists:foreach(fun(Record) -> beamline_link:records(Link, [Record]) end, Counts).
