%% Holds a command's VM at halt until the agent has sent what only it has.
%%
%% A breakpoint is the one hook that makes the caller wait. The VM hands it to
%% error_handler:breakpoint/3, which asks error_handler:int/0 for the debugger's module and calls
%% that. A second breakpoint, on int/0, makes the caller go round those two instead, until we have
%% noticed. Only then, when the program has asked to end, is the module in int.erl loaded. The hold
%% is given up as soon as anyone else sets a breakpoint, as the debugger does.
-module(beamline_halt).
-export([hold/2, is_involved/1]).

-define(HALT, {erlang, halt, '_'}).
-define(DETOUR, {error_handler, int, 0}).
-define(WATCHED, [{error_handler, breakpoint, 3}, {erts_debug, breakpoint, 2}]).
%% A sensitive process gives no trace message, but its calls are counted.
-define(POLL_MS, 10).

%% Gives the process that keeps the hold.
-spec hold(beamline_link:link(), binary()) -> pid().
hold(Link, Beam) ->
    true = register(beamline_agent, self()),
    {Holder, _} = beamline_guard:start(fun() ->
        receive
            start -> watch(Link, Beam)
        end
    end),
    beamline_guard:on_end({last, fun() -> end_hold(Holder) end}),
    _ = erlang:trace_pattern(?DETOUR, true, [call_count]),
    case erts_debug:breakpoint(?DETOUR, true) of
        1 ->
            _ = erts_debug:breakpoint(?HALT, true),
            ok;
        0 ->
            warn(Link, "this release of OTP does not let it be held")
    end,
    lists:foreach(
        fun(Function) -> erlang:trace_pattern(Function, true, [{meta, Holder}]) end,
        ?WATCHED
    ),
    Holder ! start,
    Holder.

-spec end_hold(pid()) -> ok.
end_hold(Holder) ->
    Monitor = monitor(process, Holder),
    Holder ! release,
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    end.

%% The calls that only the hold causes.
-spec is_involved(mfa()) -> boolean().
is_involved({Module, _, _} = Function) ->
    Module =:= int orelse lists:member(Function, [?DETOUR | ?WATCHED]).

-spec watch(beamline_link:link(), binary()) -> ok.
watch(Link, Beam) ->
    _ = process_flag(priority, max),
    Reason = await_reason(),
    lists:foreach(fun(Function) -> erlang:trace_pattern(Function, false, [meta]) end, ?WATCHED),
    _ = erts_debug:breakpoint(?HALT, false),
    case {Reason, is_halting()} of
        {_, true} ->
            {module, int} = erlang:load_module(int, Beam),
            ok;
        {debugger, false} ->
            warn(Link, "it uses the debugger");
        {_, false} ->
            ok
    end,
    _ = erts_debug:breakpoint(?DETOUR, false),
    _ = erlang:trace_pattern(?DETOUR, false, [call_count]),
    %% The agent takes the end of any of its processes for a fault.
    case Reason of
        release ->
            ok;
        _ ->
            receive
                release -> ok
            end
    end.

-spec await_reason() -> halt | debugger | release.
await_reason() ->
    receive
        {trace_ts, _, call, {error_handler, _, _}, _} -> halt;
        {trace_ts, _, call, {erts_debug, _, _}, _} -> debugger;
        release -> release
    after ?POLL_MS ->
        case is_halting() of
            true -> halt;
            false -> await_reason()
        end
    end.

-spec is_halting() -> boolean().
is_halting() ->
    case erlang:trace_info(?DETOUR, call_count) of
        {call_count, Count} when is_integer(Count) -> Count > 0;
        _ -> false
    end.

-spec warn(beamline_link:link(), string()) -> ok.
warn(Link, Cause) ->
    beamline_link:warn(Link, left_out, [
        "will lack what is still on its way if it calls halt, since ",
        Cause,
        ". With init:stop() nothing is lost."
    ]).
