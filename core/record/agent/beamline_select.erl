%% Which processes are recorded, and the trace flags that they get.
-module(beamline_select).
-export([new/2, current/1, find/1, trace/3, is_everyone/1]).
-export_type([selection/0, name/0]).

%% A registered name, or the text of a pid.
-type name() :: atom() | string().
-opaque selection() :: #{kind := all | new | family | only, names := [name()], except := [name()],
                         left_out := #{pid() | port() => true}}.

-spec new(beamline_agent:settings(), [pid() | port()]) -> selection().
new(#{selection := Kind, names := Names, except := Except}, Own) ->
    Old = case Kind of new -> processes() ++ erlang:ports(); _ -> [] end,
    %% These spin whenever a signal is sent to a process on a dirty scheduler, as the recorder's own often are.
    Helpers = [Pid || Number <- lists:seq(1, 9), Pid <- [list_to_pid(lists:concat(["<0.", Number, ".0>"]))],
                      process_info(Pid, initial_call) =:= {initial_call, {erts_dirty_process_signal_handler, start, 0}}],
    #{kind => Kind, names => Names, except => Except, left_out => maps:from_keys(Own ++ Helpers ++ Old, true)}.

-spec is_everyone(selection()) -> boolean().
is_everyone(#{kind := Kind, except := Except}) ->
    Kind =:= all andalso Except =:= [].

-spec find([name()]) -> [pid()].
find(Names) ->
    [Pid || Name <- Names, Pid <- [whereis_name(Name)], is_pid(Pid), node(Pid) =:= node()].

-spec whereis_name(name()) -> pid() | port() | undefined.
whereis_name(Name) ->
    try
        if is_list(Name) -> list_to_pid(Name);
           true -> case whereis(Name) of undefined -> global:whereis_name(Name); Found -> Found end
        end
    catch error:badarg -> undefined
    end.

-spec current(selection()) -> [pid()].
current(#{kind := Kind, names := Names, except := Except, left_out := LeftOut}) ->
    Pids = case Kind of
               only -> lists:usort(find(Names));
               family -> lists:usort(with_descendants(find(Names), children()));
               _ -> processes()
           end,
    [Pid || Pid <- Pids -- find(Except), not is_map_key(Pid, LeftOut)].

-spec children() -> #{term() => [pid()]}.
children() ->
    Pairs = [{Parent, Pid} || Pid <- processes(), {parent, Parent} <- [process_info(Pid, parent)]],
    maps:groups_from_list(fun({Parent, _}) -> Parent end, fun({_, Pid}) -> Pid end, Pairs).

-spec with_descendants([pid()], #{term() => [pid()]}) -> [pid()].
with_descendants([], _) ->
    [];
with_descendants([Pid | Others], Children) ->
    [Pid | with_descendants(maps:get(Pid, Children, []) ++ Others, maps:remove(Pid, Children))].

%% Gives the processes and ports that are there already, and are now traced.
-spec trace(selection(), beamline_trace:trace(), {[beamline_trace:flag()], [beamline_trace:flag()]}) ->
          {[pid()], [port()]}.
trace(#{kind := Kind, left_out := LeftOut} = Selection, Trace, {OwnFlags, PortFlags}) ->
    Flags = [set_on_spawn || Kind =:= family] ++ OwnFlags,
    TakesNew = Kind =:= all orelse Kind =:= new,
    beamline_guard:on_end(fun() -> beamline_trace:clear(Trace) end),
    follow_names(Selection, Trace, Flags),
    _ = TakesNew andalso beamline_trace:set(Trace, new_processes, true, Flags),
    HasPorts = TakesNew andalso PortFlags =/= [] andalso beamline_trace:set(Trace, new_ports, true, PortFlags),
    {[Pid || Pid <- current(Selection), beamline_trace:set(Trace, Pid, true, Flags)],
     [Port || HasPorts, Port <- erlang:ports(), not is_map_key(Port, LeftOut),
              beamline_trace:set(Trace, Port, true, PortFlags)]}.

%% A name that is registered later takes effect within that very call.
-spec follow_names(selection(), beamline_trace:trace(), [beamline_trace:flag()]) -> ok.
follow_names(#{names := Names, except := Except}, Trace, Flags) ->
    Clause = fun(Name, Off, On) -> {['$1', '$2'], [{'=:=', '$1', {const, Name}}, {is_pid, '$2'}],
                                    [{trace, '$2', Off, On}, {message, false}]} end,
    case [Clause(Name, [set_on_spawn | Flags], []) || Name <- Except, is_atom(Name)] ++
         [Clause(Name, [], beamline_trace:tracer_flags(Trace) ++ Flags) || Name <- Names, is_atom(Name)] of
        [] ->
            ok;
        Clauses ->
            beamline_guard:on_end(fun() -> beamline_trace:function(Trace, {erlang, register, 2}, false, [meta]) end),
            _ = beamline_trace:function(Trace, {erlang, register, 2}, Clauses, [meta]),
            ok
    end.
