%% The VM's tracing, through a session from OTP 27 on and through the one shared tracer before that.
-module(beamline_trace).
-export([open/1, is_busy/0, set/4, function/4, receives/2, info/3, clear/1, tracer_flags/1, is_ours/2, is_gc_traced/0]).
-export_type([trace/0, tracer/0, flag/0]).

-type tracer() :: pid() | {module(), term()}.
-opaque trace() :: {session, term()} | {shared, tracer()}.
-type flag() :: atom().

-spec has_sessions() -> boolean().
has_sessions() ->
    list_to_integer(erlang:system_info(otp_release)) >= 27.

-spec sessions(atom(), list()) -> term().
sessions(Function, Arguments) ->
    apply(trace, Function, Arguments).

-spec everyone() -> [pid() | port() | new_processes | new_ports].
everyone() ->
    [new_processes, new_ports | processes() ++ erlang:ports()].

-spec open(tracer()) -> {ok, trace()} | busy.
open(Tracer) ->
    case has_sessions() of
        true ->
            Session = sessions(session_create, [beamline, Tracer, []]),
            beamline_guard:on_end(fun() -> sessions(session_destroy, [Session]) end),
            {ok, {session, Session}};
        false ->
            case is_busy() of true -> busy; false -> {ok, {shared, Tracer}} end
    end.

-spec is_busy() -> boolean().
is_busy() ->
    not has_sessions() andalso
        (erlang:trace_info(on_load, all) =/= {all, false} orelse lists:any(fun(Who) -> tracer_of(Who) =/= [] end, everyone())).

-spec tracer_of(pid() | port() | atom()) -> term().
tracer_of(Who) ->
    case erlang:trace_info(Who, tracer) of {tracer, Tracer} -> Tracer; undefined -> [] end.

%% On OTP 27 to 29 a second tracer of collections crashes the VM.
-spec is_gc_traced() -> boolean().
is_gc_traced() ->
    has_sessions() andalso
        lists:any(fun traces_gc/1,
                  [fun(Who) -> erlang:trace_info(Who, flags) end |
                   [fun(Who) -> sessions(info, [Session, Who, flags]) end ||
                       Session <- sessions(session_info, [all])]]).

-spec traces_gc(fun((term()) -> term())) -> boolean().
traces_gc(FlagsOf) ->
    lists:any(fun(Who) -> try FlagsOf(Who) of
                              {flags, Flags} -> lists:member(garbage_collection, Flags);
                              undefined -> false
                          catch error:badarg -> false end
              end, [new_processes | processes()]).

%% Only ever one process or port, or the new ones. `all' and `existing' change flags with no lock, which
%% crashes a dirty scheduler before OTP 27. False if it has gone.
-spec set(trace(), pid() | port() | new_processes | new_ports, boolean(), [flag()]) -> boolean().
set(Trace, Who, IsOn, Flags) ->
    try
        _ = case Trace of
                {shared, _} -> erlang:trace(Who, IsOn, [tracer_option(Trace) || IsOn] ++ Flags);
                {session, Session} when Who =:= new_processes -> sessions(process, [Session, new, IsOn, Flags]);
                {session, Session} when Who =:= new_ports -> sessions(port, [Session, new, IsOn, Flags]);
                {session, Session} when is_pid(Who) -> sessions(process, [Session, Who, IsOn, Flags]);
                {session, Session} -> sessions(port, [Session, Who, IsOn, Flags])
            end,
        true
    catch error:badarg -> false
    end.

-spec tracer_option({shared, tracer()}) -> tuple().
tracer_option({shared, {Module, State}}) -> {tracer, Module, State};
tracer_option({shared, Pid}) -> {tracer, Pid}.

%% What the `trace' action of a match specification has to add to its flags.
-spec tracer_flags(trace()) -> [tuple()].
tracer_flags({shared, _} = Trace) -> [{const, tracer_option(Trace)}];
tracer_flags({session, _}) -> [].

%% A session's flags end with it. Otherwise this goes round again, since a child that is spawned meanwhile
%% inherits its parent's.
-spec clear(trace()) -> ok.
clear({session, _}) -> ok;
clear(Trace) -> clear(Trace, []).

-spec clear(trace(), list()) -> ok.
clear(Trace, Seen) ->
    Everyone = everyone(),
    case [Who || Who <- Everyone -- Seen, is_ours(Trace, Who), set(Trace, Who, false, [all])] of
        [] -> ok;
        _ -> clear(Trace, Everyone)
    end.

-spec is_ours(trace(), pid() | port() | atom()) -> boolean().
is_ours({shared, Tracer}, Who) -> tracer_of(Who) =:= Tracer;
is_ours({session, Session}, Who) -> not lists:member(sessions(info, [Session, Who, flags]), [undefined, {flags, []}]).

%% Gives the number of functions that match.
-spec function(trace(), on_load | {atom(), atom(), arity() | '_'}, term(), [flag()]) -> non_neg_integer().
function({session, Session}, Which, Specification, Kinds) ->
    sessions(function, [Session, Which, Specification, Kinds]);
function({shared, _} = Trace, Which, Specification, [meta]) when is_list(Specification) ->
    erlang:trace_pattern(Which, Specification, [setelement(1, tracer_option(Trace), meta)]);
function({shared, _}, Which, Specification, Kinds) ->
    erlang:trace_pattern(Which, Specification, Kinds).

%% OTP 25's own type for trace_pattern/3 leaves out 'receive'.
-dialyzer({no_fail_call, receives/2}).
-spec receives(trace(), term()) -> term().
receives({session, Session}, Specification) -> sessions(recv, [Session, Specification, []]);
receives({shared, _}, Specification) -> erlang:trace_pattern('receive', Specification, []).

-spec info(trace(), mfa() | 'receive', atom()) -> term().
info({session, Session}, Which, Item) -> element(2, sessions(info, [Session, Which, Item]));
info({shared, _}, Which, Item) -> element(2, erlang:trace_info(Which, Item)).
