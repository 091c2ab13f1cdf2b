%% Holds a command's VM at `halt' until the agent has sent what only it has. A breakpoint is the one hook
%% that makes the caller wait, and the VM hands every breakpoint to a module of this name: the debugger's.
-module(int).
-export([hold_exits/1, eval/3]).

-define(EXITS, [{erlang, halt, '_'}, {init, stop, '_'}]).
-define(LONGEST_WAIT_MS, 30000).

-spec hold_exits(pid()) -> ok.
hold_exits(Agent) ->
    true = register(beamline_agent, Agent),
    beamline_guard:on_end(fun release/0),
    lists:foreach(fun(Function) -> erts_debug:breakpoint(Function, true) end, ?EXITS).

-spec release() -> ok.
release() ->
    lists:foreach(fun(Function) -> erts_debug:breakpoint(Function, false) end, ?EXITS).

-spec eval(module(), atom(), list()) -> term().
eval(Module, Function, Arguments) ->
    case whereis(beamline_agent) of
        undefined ->
            release();
        Agent ->
            Monitor = monitor(process, Agent),
            Agent ! stop,
            receive {'DOWN', Monitor, _, _, _} -> ok after ?LONGEST_WAIT_MS -> release() end
    end,
    apply(Module, Function, Arguments).
