%% Loaded only after a command has called halt; see beamline_halt. It keeps the caller until the
%% agent is done, and then lets the call through.
-module(int).
-export([eval/3]).

-define(LONGEST_WAIT_MS, 30000).

-spec eval(module(), atom(), list()) -> term().
eval(error_handler, int, []) ->
    ?MODULE;
eval(Module, Function, Arguments) ->
    Monitor = monitor(process, beamline_agent),
    _ = catch whereis(beamline_agent) ! stop,
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    after ?LONGEST_WAIT_MS -> ok
    end,
    apply(Module, Function, Arguments).
