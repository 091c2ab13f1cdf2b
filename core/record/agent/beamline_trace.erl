%% The VM's tracing: through a session from OTP 27 on, and before that through the one tracer that
%% all tools share.
-module(beamline_trace).
-export([
    has_sessions/0,
    flag_bits/1,
    open/1,
    open_for_patterns/1,
    is_shared/1,
    tracer/1,
    is_busy/0,
    is_gc_traced/0,
    set/4,
    function/4,
    messages/3,
    info/3,
    tracer_flags/1,
    is_ours/2,
    is_free/2,
    await_delivery/0
]).
-export_type([trace/0, tracer/0, flag/0]).

-type tracer() :: pid() | {module(), term()}.
-opaque trace() :: {session, term()} | {shared, tracer()}.
-type flag() :: atom().
-type tracee() :: pid() | port() | new_processes | new_ports.

-spec has_sessions() -> boolean().
has_sessions() ->
    list_to_integer(erlang:system_info(otp_release)) >= 27.

%% The module is not there in the release that Dialyzer checks against.
-spec sessions(atom(), list()) -> term().
sessions(Function, Arguments) ->
    apply(trace, Function, Arguments).

-spec open(tracer()) -> {ok, trace()} | busy.
open(Tracer) ->
    case has_sessions() of
        true ->
            Session = sessions(session_create, [beamline, Tracer, []]),
            beamline_guard:on_end(fun() -> sessions(session_destroy, [Session]) end),
            {ok, {session, Session}};
        false ->
            open_shared(Tracer, is_busy())
    end.

%% A meta pattern has a tracer of its own, so it can stand beside another tool's flags.
-spec open_for_patterns(tracer()) -> trace().
open_for_patterns(Tracer) ->
    case has_sessions() of
        true -> element(2, open(Tracer));
        false -> {shared, Tracer}
    end.

-spec open_shared(tracer(), boolean()) -> {ok, trace()} | busy.
open_shared(_, true) ->
    busy;
open_shared(Tracer, false) ->
    beamline_guard:on_end(fun() -> clear({shared, Tracer}) end),
    {ok, {shared, Tracer}}.

-spec is_shared(trace()) -> boolean().
is_shared({Kind, _}) ->
    Kind =:= shared.

%% Of a trace that is shared.
-spec tracer(trace()) -> tracer().
tracer({shared, Tracer}) ->
    Tracer.

-spec is_busy() -> boolean().
is_busy() ->
    not has_sessions() andalso
        (erlang:trace_info(on_load, all) =/= {all, false} orelse
            any_tracee(fun(Who) -> tracer_of(Who) =/= [] end)).

-spec any_tracee(fun((tracee()) -> boolean())) -> boolean().
any_tracee(Test) ->
    Check = fun(Pid, Found) -> Found orelse (flag_bits(Pid) =/= 0 andalso Test(Pid)) end,
    lists:any(Test, [new_processes, new_ports | erlang:ports()]) orelse
        beamline_process:fold(Check, false).

%% Unlike erlang:trace_info/2, this does not wake the process.
-spec flag_bits(pid()) -> integer().
flag_bits(Pid) ->
    case process_info(Pid, trace) of
        {trace, Bits} -> Bits;
        undefined -> 0
    end.

-spec tracer_of(tracee()) -> term().
tracer_of(Who) ->
    case erlang:trace_info(Who, tracer) of
        {tracer, Tracer} -> Tracer;
        undefined -> []
    end.

-spec is_gc_traced() -> boolean().
is_gc_traced() ->
    Legacy = fun(Who) -> erlang:trace_info(Who, flags) end,
    Sessions =
        case has_sessions() of
            true -> sessions(session_info, [all]);
            false -> []
        end,
    Others = [fun(Who) -> sessions(info, [Session, Who, flags]) end || Session <- Sessions],
    lists:any(
        fun(FlagsOf) -> any_tracee(fun(Who) -> traces_gc(FlagsOf, Who) end) end,
        [Legacy | Others]
    ).

-spec traces_gc(fun((tracee()) -> term()), tracee()) -> boolean().
traces_gc(FlagsOf, Who) ->
    try FlagsOf(Who) of
        {flags, Flags} -> lists:member(garbage_collection, Flags);
        undefined -> false
    catch
        error:badarg -> false
    end.

%% Only ever one process or port, or the new ones. `all' and `existing' change flags with no lock,
%% which crashes a dirty scheduler before OTP 27. False if it has gone.
-spec set(trace(), tracee(), boolean(), [flag() | tuple()]) -> boolean().
set(Trace, Who, IsOn, Flags) ->
    try change_flags(Trace, Who, IsOn, Flags) of
        _ -> true
    catch
        error:badarg -> false
    end.

-spec change_flags(trace(), tracee(), boolean(), [flag() | tuple()]) -> term().
change_flags({shared, Tracer}, Who, true, Flags) ->
    erlang:trace(Who, true, [tracer_option(tracer, Tracer) | Flags]);
change_flags({shared, _}, Who, false, Flags) ->
    erlang:trace(Who, false, Flags);
change_flags({session, Session}, new_processes, IsOn, Flags) ->
    sessions(process, [Session, new, IsOn, Flags]);
change_flags({session, Session}, new_ports, IsOn, Flags) ->
    sessions(port, [Session, new, IsOn, Flags]);
change_flags({session, Session}, Pid, IsOn, Flags) when is_pid(Pid) ->
    sessions(process, [Session, Pid, IsOn, Flags]);
change_flags({session, Session}, Port, IsOn, Flags) ->
    sessions(port, [Session, Port, IsOn, Flags]).

-spec tracer_option(tracer | meta, tracer()) -> tuple().
tracer_option(Name, {Module, State}) -> {Name, Module, State};
tracer_option(Name, Pid) -> {Name, Pid}.

%% What the `trace' action of a match specification has to add to its flags.
-spec tracer_flags(trace()) -> [tuple()].
tracer_flags({shared, Tracer}) -> [{const, tracer_option(tracer, Tracer)}];
tracer_flags({session, _}) -> [].

%% It goes round until it finds none, since a child that is spawned meanwhile inherits its
%% parent's flags.
-spec clear(trace()) -> ok.
clear(Trace) ->
    HasRival = tracer_of(new_processes) =/= [] andalso not is_ours(Trace, new_processes),
    Ours = [Who || Who <- [new_processes, new_ports | erlang:ports()], is_ours(Trace, Who)],
    lists:foreach(fun(Who) -> set(Trace, Who, false, [all]) end, Ours),
    Clear = fun(Pid, Acc) -> clear_process(Trace, Pid, flag_bits(Pid), Acc) end,
    {HasCleared, _} = beamline_process:fold(Clear, {false, HasRival}),
    case HasCleared of
        true -> clear(Trace);
        false -> ok
    end.

%% The VM refuses to clear another tracer's flags in our name, and logs that. So once there is a
%% sign of another tracer, each process is asked first, though that wakes it.
-spec clear_process(trace(), pid(), integer(), {boolean(), boolean()}) -> {boolean(), boolean()}.
clear_process(_, _, 0, Acc) ->
    Acc;
clear_process(Trace, Pid, _, {HasCleared, true}) ->
    {(is_ours(Trace, Pid) andalso set(Trace, Pid, false, [all])) orelse HasCleared, true};
clear_process({shared, Tracer} = Trace, Pid, Bits, {HasCleared, false}) ->
    case set(Trace, Pid, false, [all, tracer_option(tracer, Tracer)]) of
        true -> {HasCleared orelse flag_bits(Pid) =/= Bits, false};
        false -> {HasCleared, flag_bits(Pid) =/= 0}
    end.

-spec is_ours(trace(), tracee()) -> boolean().
is_ours({shared, Tracer}, Who) ->
    tracer_of(Who) =:= Tracer;
is_ours({session, Session}, Who) ->
    not lists:member(sessions(info, [Session, Who, flags]), [undefined, {flags, []}]).

%% Whether it lacks our flags, and could take them.
-spec is_free(trace(), tracee()) -> boolean().
is_free({shared, _}, Who) -> tracer_of(Who) =:= [];
is_free(Trace, Who) -> not is_ours(Trace, Who).

%% Nothing here undoes it: see beamline_claims.
-spec function(trace(), on_load | {atom(), atom(), arity() | '_'}, term(), [flag()]) -> ok.
function(Trace, Which, Specification, Kinds) ->
    _ =
        case {Trace, Kinds} of
            {{session, Session}, _} ->
                sessions(function, [Session, Which, Specification, Kinds]);
            {{shared, Tracer}, [meta]} when is_list(Specification) ->
                erlang:trace_pattern(Which, Specification, [tracer_option(meta, Tracer)]);
            {{shared, _}, _} ->
                erlang:trace_pattern(Which, Specification, Kinds)
        end,
    ok.

%% OTP 25's own type for trace_pattern/3 leaves out 'receive'.
-dialyzer({nowarn_function, messages/3}).
-spec messages(trace(), send | 'receive', term()) -> ok.
messages({session, Session}, Kind, Specification) ->
    _ = sessions(map_get(Kind, #{send => send, 'receive' => recv}), [Session, Specification, []]),
    ok;
messages({shared, _}, Kind, Specification) ->
    _ = erlang:trace_pattern(Kind, Specification, []),
    ok.

%% Comes back once every normal scheduler has been between two processes. So each has left any
%% callback of the tracer, and the trace messages from before have arrived.
-spec await_delivery() -> ok.
await_delivery() ->
    Delivered = erlang:trace_delivered(all),
    receive
        {trace_delivered, all, Delivered} -> ok
    end.

-spec info(trace(), mfa() | on_load | send | 'receive', atom()) -> term().
info({session, Session}, Which, Item) -> element(2, sessions(info, [Session, Which, Item]));
info({shared, _}, Which, Item) -> element(2, erlang:trace_info(Which, Item)).
