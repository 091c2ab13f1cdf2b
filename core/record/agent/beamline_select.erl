%% Which processes are recorded, and the trace flags that they get.
-module(beamline_select).
-export([
    new/2,
    has/2,
    is_own/2,
    takes_newborn/2,
    fold/3,
    foreach/2,
    find/1,
    trace_new/3,
    flags/2,
    change_flags/4,
    ports/1,
    is_everyone/1
]).
-export_type([selection/0, name/0]).

%% A registered name, or the text of a pid.
-type name() :: atom() | string().

-record(selection, {
    kind :: all | new | family | only,
    names :: [name()],
    except :: [name()],
    left_out :: #{pid() | port() => true},
    old :: ets:table() | undefined
}).
-opaque selection() :: #selection{}.

-spec new(beamline_agent:settings(), [pid() | port()]) -> selection().
new(#{selection := Kind, names := Names, except := Except, mode := Mode}, Own) ->
    #selection{
        kind = Kind,
        names = Names,
        except = Except,
        left_out = maps:from_keys(Own ++ dirty_signal_handlers(), true),
        old = remember_old(Kind, Mode)
    }.

%% These spin whenever a signal is sent to a process on a dirty scheduler, as ours often are.
-spec dirty_signal_handlers() -> [pid()].
dirty_signal_handlers() ->
    Handler = {initial_call, {erts_dirty_process_signal_handler, start, 0}},
    Early = [list_to_pid(lists:concat(["<0.", Number, ".0>"])) || Number <- lists:seq(1, 9)],
    [Pid || Pid <- Early, process_info(Pid, initial_call) =:= Handler].

%% Where new processes are traced, the VM itself tells them from the old.
-spec remember_old(atom(), atom()) -> ets:table() | undefined.
remember_old(new, sample) ->
    Old = ets:new(?MODULE, []),
    lists:foreach(fun(Pid) -> ets:insert(Old, {Pid}) end, processes()),
    Old;
remember_old(_, _) ->
    undefined.

-spec is_everyone(selection()) -> boolean().
is_everyone(#selection{kind = Kind, except = Except}) ->
    Kind =:= all andalso Except =:= [].

%% Where new processes are traced, it takes any that is traced for one.
-spec has(pid(), selection()) -> boolean().
has(Pid, #selection{left_out = LeftOut}) when is_map_key(Pid, LeftOut) ->
    false;
has(_, #selection{kind = all, except = []}) ->
    true;
has(Pid, #selection{kind = new, old = undefined}) ->
    beamline_trace:flag_bits(Pid) =/= 0;
has(Pid, #selection{kind = only, names = Names, except = Except}) ->
    lists:member(Pid, find(Names) -- find(Except));
has(Pid, #selection{names = Names, except = Except} = Selection) ->
    not lists:member(Pid, find(Except)) andalso is_wanted(Pid, find(Names), Selection).

-spec is_own(pid() | port(), selection()) -> boolean().
is_own(Who, #selection{left_out = LeftOut}) -> is_map_key(Who, LeftOut).

%% For one that was born while nothing was traced.
-spec takes_newborn(pid() | port(), selection()) -> boolean().
takes_newborn(Who, #selection{kind = Kind} = Selection) when Kind =:= new; is_port(Who) ->
    lists:member(Kind, [all, new]) andalso not is_own(Who, Selection);
takes_newborn(Pid, Selection) ->
    has(Pid, Selection).

-spec find([name()]) -> [pid()].
find(Names) ->
    [Pid || Pid <- lists:map(fun whereis_name/1, Names), is_pid(Pid), node(Pid) =:= node()].

-spec whereis_name(name()) -> pid() | port() | undefined.
whereis_name(Text) when is_list(Text) ->
    try
        list_to_pid(Text)
    catch
        error:badarg -> undefined
    end;
whereis_name(Name) ->
    case whereis(Name) of
        undefined ->
            try
                global:whereis_name(Name)
            catch
                error:badarg -> undefined
            end;
        Found ->
            Found
    end.

%% Over the selected processes that are there now. It builds no list but the VM's own.
-spec fold(fun((pid(), Acc) -> Acc), Acc, selection()) -> Acc.
fold(_, Acc, #selection{kind = new, old = undefined}) ->
    Acc;
fold(Fun, First, #selection{kind = Kind, names = Names, except = Except} = Selection) ->
    Named = find(Names),
    LeftOut = maps:merge(Selection#selection.left_out, maps:from_keys(find(Except), true)),
    Take = fun(Pid, Acc) ->
        case not is_map_key(Pid, LeftOut) andalso is_wanted(Pid, Named, Selection) of
            true -> Fun(Pid, Acc);
            false -> Acc
        end
    end,
    case Kind of
        only -> lists:foldl(Take, First, lists:usort(Named));
        _ -> beamline_process:fold(Take, First)
    end.

-spec foreach(fun((pid()) -> term()), selection()) -> ok.
foreach(Fun, Selection) ->
    fold(
        fun(Pid, ok) ->
            _ = Fun(Pid),
            ok
        end,
        ok,
        Selection
    ).

-spec is_wanted(pid(), [pid()], selection()) -> boolean().
is_wanted(Pid, _, #selection{kind = new, old = Old}) -> not ets:member(Old, Pid);
is_wanted(Pid, Named, #selection{kind = family}) -> descends_from(Pid, Named);
is_wanted(_, _, _) -> true.

-spec descends_from(term(), [pid()]) -> boolean().
descends_from(Pid, Ancestors) when is_pid(Pid), node(Pid) =:= node() ->
    lists:member(Pid, Ancestors) orelse
        case process_info(Pid, parent) of
            {parent, Parent} -> descends_from(Parent, Ancestors);
            undefined -> false
        end;
descends_from(_, _) ->
    false.

-spec ports(selection()) -> [port()].
ports(#selection{kind = all, left_out = LeftOut}) ->
    [Port || Port <- erlang:ports(), not is_map_key(Port, LeftOut)];
ports(_) ->
    [].

%% Traces those that are yet to come, and gives the flags for those that are there already.
-spec trace_new(selection(), beamline_trace:trace(), beamline_aspects:flags()) ->
    beamline_aspects:flags().
trace_new(#selection{kind = Kind} = Selection, Trace, Asked) when Kind =:= family; Kind =:= only ->
    {Flags, _} = Both = flags(Selection, Asked),
    follow_names(Selection, Trace, Flags),
    Both;
trace_new(Selection, Trace, {Flags, PortFlags} = Both) ->
    follow_names(Selection, Trace, Flags),
    _ = beamline_trace:set(Trace, new_processes, true, Flags),
    _ =
        case PortFlags of
            [] -> true;
            _ -> beamline_trace:set(Trace, new_ports, true, PortFlags)
        end,
    Both.

-spec flags(selection(), beamline_aspects:flags()) -> beamline_aspects:flags().
flags(#selection{kind = family}, {Flags, PortFlags}) -> {[set_on_spawn | Flags], PortFlags};
flags(_, Flags) -> Flags.

%% Of the processes that are traced, and of those to come.
-spec change_flags(selection(), beamline_trace:trace(), [beamline_trace:flag()], [
    beamline_trace:flag()
]) -> ok.
change_flags(Selection, Trace, On, Off) ->
    Change = fun(Who) ->
        beamline_trace:set(Trace, Who, true, On) andalso beamline_trace:set(Trace, Who, false, Off)
    end,
    ChangeIfOurs = fun(Who, _) -> beamline_trace:is_ours(Trace, Who) andalso Change(Who) end,
    _ = ChangeIfOurs(new_processes, true),
    case is_everyone(Selection) of
        true ->
            foreach(Change, Selection);
        false ->
            _ = beamline_process:fold(ChangeIfOurs, true),
            ok
    end.

%% A name that is registered later takes effect within that very call.
-spec follow_names(selection(), beamline_trace:trace(), [beamline_trace:flag()]) -> ok.
follow_names(#selection{names = Names, except = Except}, Trace, Flags) ->
    Clause = fun(Name, Off, On) ->
        {['$1', '$2'], [{'=:=', '$1', {const, Name}}, {is_pid, '$2'}], [
            {trace, '$2', Off, On}, {message, false}
        ]}
    end,
    On = beamline_trace:tracer_flags(Trace) ++ Flags,
    case
        [Clause(Name, [set_on_spawn | Flags], []) || Name <- Except, is_atom(Name)] ++
            [Clause(Name, [], On) || Name <- Names, is_atom(Name)]
    of
        [] -> ok;
        Clauses -> beamline_claims:set(Trace, {erlang, register, 2}, Clauses, meta)
    end.
