%% Stands in for the library of that name, of which Beamline traces only execute/3. It has no handlers.
-module(telemetry).
-export([execute/3, span/3]).

execute([_ | _], #{}, #{}) -> ok.

%% The metadata of the start is not carried over to the end, as in the library.
span(Prefix, Metadata, Work) ->
    Context = #{telemetry_span_context => make_ref()},
    Start = erlang:monotonic_time(),
    execute(Prefix ++ [start], #{monotonic_time => Start}, maps:merge(Metadata, Context)),
    Lasted = fun() -> #{duration => erlang:monotonic_time() - Start} end,
    try Work() of
        {Result, Last} ->
            execute(Prefix ++ [stop], Lasted(), maps:merge(Last, Context)),
            Result
    catch
        Class:Reason ->
            execute(Prefix ++ [exception], Lasted(), Context#{kind => Class, reason => Reason})
    end.
