%% Who a process or a port is. Listing a process wakes nobody, and gives only what the VM keeps
%% outside it. Describing one also reads its dictionary and its stack, and is for the few that run
%% or are large.
-module(beamline_describe).
-export([
    known_names/0,
    list/2,
    list_port/1,
    needs_description/1,
    process/3,
    description/3,
    as_hint/1,
    title/2,
    name_and_function/2
]).
-export_type([names/0, process/0]).

%% The label is a list of one, or empty. So is the name an atom, or []. The location is where it
%% waits, `suspended', or `undefined'.
-type process() ::
    {process, pid(), Name :: term(), Label :: list(), Entry :: mfa() | undefined,
        Behaviour :: atom(), Parent :: term(), Location :: term(), Links :: [pid()]}.
-type port_record() :: {port, port(), Name :: term(), Driver :: binary(), Owner :: pid()}.
-type names() :: #{pid() => {global, atom()} | application_master}.

%% OTP's, RabbitMQ's, and that of Elixir's compiler.
-define(LABEL_KEYS, ['$process_label', process_name, elixir_compiler_file]).
%% Before OTP 26.2 a dictionary can only be copied whole.
-define(LARGEST_HEAP_COPIED_BYTES, 1600000).

%% What the kernel's tables tell of processes.
-spec known_names() -> names().
known_names() ->
    Masters = ets:select(ac_tab, [{{{application_master, '_'}, '$1'}, [], ['$1']}]),
    Globals =
        try
            [
                {global:whereis_name(Name), {global, Name}}
             || Name <- global:registered_names(), is_atom(Name)
            ]
        catch
            error:badarg -> []
        end,
    maps:merge(maps:from_keys(Masters, application_master), maps:from_list(Globals)).

%% Empty if it has gone.
-spec list(pid(), names()) -> [process()].
list(Pid, Names) ->
    case process_info(Pid, [registered_name, initial_call, parent, status]) of
        [{_, Registered}, {_, Initial}, {_, Parent}, {_, Status}] ->
            Known = maps:get(Pid, Names, none),
            Name =
                case Known of
                    {global, Global} when Registered =:= [] -> Global;
                    _ -> Registered
                end,
            Entry =
                case Known of
                    application_master -> {application_master, init, 4};
                    _ -> unless_wrapper(Initial)
                end,
            Location =
                case Status of
                    suspended -> suspended;
                    _ -> undefined
                end,
            [{process, Pid, Name, [], Entry, undefined, Parent, Location, []}];
        undefined ->
            []
    end.

-spec unless_wrapper(mfa()) -> mfa() | undefined.
unless_wrapper({Module, _, _}) when Module =:= erlang; Module =:= proc_lib -> undefined;
unless_wrapper(Initial) -> Initial.

-spec needs_description(process()) -> boolean().
needs_description(Process) ->
    element(5, Process) =:= undefined.

%% Its command can hold a secret, so only the program is kept.
-spec list_port(port()) -> [port_record()].
list_port(Port) ->
    case [erlang:port_info(Port, Item) || Item <- [registered_name, name, connected]] of
        [Registered, {name, Command}, {connected, Owner}] ->
            Name =
                case Registered of
                    {registered_name, Atom} -> Atom;
                    _ -> []
                end,
            [{port, Port, Name, beamline_shape:program(Command), Owner}];
        _ ->
            []
    end.

%% This wakes it, unless it hibernates: then it is only listed.
-spec process(beamline_link:link(), pid(), TakesLabels :: boolean()) -> [process()].
process(Link, Pid, TakesLabels) ->
    case {list(Pid, #{}), beamline_process:is_hibernating(Pid)} of
        {[Listed], false} -> ask(Link, Listed, TakesLabels);
        {Listed, _} -> Listed
    end.

-spec ask(beamline_link:link(), process(), boolean()) -> [process()].
ask(Link, {process, Pid, Name, _, Initial, _, Parent, Status, _}, TakesLabels) ->
    case beamline_process:ask(Link, Pid, [links, current_stacktrace | dictionary_items(Pid)]) of
        undefined ->
            [];
        [{_, Links}, {_, Trace} | Answers] ->
            Stack = [{Module, Function, Arity} || {Module, Function, Arity, _} <- Trace],
            Dictionary =
                lists:append([Pairs || {dictionary, Pairs} <- Answers]) ++
                    lists:filtermap(fun dictionary_entry/1, Answers),
            Labels = lists:sublist(
                [
                    beamline_shape:label(Label)
                 || TakesLabels,
                    Key <- ?LABEL_KEYS,
                    {_, Label} <- [lists:keyfind(Key, 1, Dictionary)],
                    Label =/= undefined
                ],
                1
            ),
            {Entry, Behaviour} = entry(
                proplists:get_value('$initial_call', Dictionary), Initial, Stack
            ),
            Location =
                case {Status, Stack} of
                    {undefined, [Innermost | _]} -> Innermost;
                    _ -> Status
                end,
            [
                {process, Pid, Name, Labels, Entry, Behaviour, Parent, Location, [
                    Other
                 || Other <- Links, is_pid(Other), Other < Pid
                ]}
            ]
    end.

%% Only OTP 26.2 and later answer for one key.
-dialyzer({no_match, dictionary_entry/1}).
-spec dictionary_entry({term(), term()}) -> {true, {term(), term()}} | false.
dictionary_entry({{dictionary, Key}, Value}) when Value =/= undefined -> {true, {Key, Value}};
dictionary_entry(_) -> false.

-spec dictionary_items(pid()) -> list().
dictionary_items(Pid) ->
    Keys = [{dictionary, Key} || Key <- ['$initial_call' | ?LABEL_KEYS]],
    try apply(erlang, process_info, [self(), Keys]) of
        _ -> Keys
    catch
        error:badarg ->
            case beamline_process:heap_bytes(Pid) of
                Bytes when is_integer(Bytes), Bytes =< ?LARGEST_HEAP_COPIED_BYTES -> [dictionary];
                _ -> []
            end
    end.

%% From what the NIF read of its dictionary as it ran.
-spec description(pid(), term(), term()) -> process().
description(Pid, InitialCall, Location) ->
    {Entry, Behaviour} = entry(
        InitialCall, undefined, lists:filter(fun erlang:is_tuple/1, [Location])
    ),
    {process, Pid, [], [], Entry, Behaviour, undefined, undefined, []}.

%% The record that adds to what is known of a process, and does not say that it was there.
-spec as_hint(process()) -> tuple().
as_hint(Process) ->
    setelement(1, Process, described).

-spec entry(term(), mfa() | undefined, [mfa()]) -> {mfa() | undefined, atom()}.
entry({Kind, Module, 1}, _, _) when
    is_atom(Module),
    Kind =:= supervisor orelse Kind =:= supervisor_bridge
->
    {{Module, init, 1}, Kind};
entry({Module, Function, Arity} = Call, _, Stack) when
    is_atom(Module),
    is_atom(Function),
    is_integer(Arity)
->
    Behaviours = [
        Caller
     || {Caller, _, _} <- Stack,
        lists:member(Caller, [gen_server, gen_statem, gen_event])
    ],
    {Call, lists:last([undefined | Behaviours])};
entry(_, undefined, Stack) ->
    {
        lists:last([undefined | [Frame || Frame <- Stack, element(1, Frame) =/= proc_lib]]),
        undefined
    };
entry(_, Initial, _) ->
    {Initial, undefined}.

%% "inventory <0.312.0>", as the pages name a process.
-spec title(beamline_agent:context(), pid()) -> binary().
title(Context, Pid) ->
    case name_and_function(Context, Pid) of
        {<<>>, _} -> beamline_link:text("~w", [Pid]);
        {Name, _} -> beamline_link:text("~ts ~w", [Name, Pid])
    end.

%% Its registered name, else its entry point; and its current function. Each is empty if it is not
%% known. The recording learns all this too.
-spec name_and_function(beamline_agent:context(), pid()) -> {binary(), binary()}.
name_and_function(#{link := Link, selection := Selection} = Context, Pid) ->
    case process(Link, Pid, map_get(takes_labels, Context)) of
        [{process, _, Name, _, Entry, _, _, Location, _} = Process] ->
            case map_get(lists_processes, Context) andalso beamline_select:has(Pid, Selection) of
                true -> beamline_link:records(Link, [as_hint(Process)]);
                false -> ok
            end,
            {spell_name(Name, Entry), spell(Location)};
        [] ->
            {<<>>, <<>>}
    end.

-spec spell_name(atom() | [], term()) -> binary().
spell_name([], Entry) ->
    spell(Entry);
spell_name(Name, _) ->
    case atom_to_list(Name) of
        "Elixir." ++ Alias -> beamline_link:text("~ts", [Alias]);
        Text -> beamline_link:text("~ts", [Text])
    end.

-spec spell(term()) -> binary().
spell({Module, Function, Arity}) ->
    case atom_to_list(Module) of
        "Elixir." ++ Alias -> beamline_link:text("~ts.~ts/~b", [Alias, Function, Arity]);
        _ -> beamline_link:text("~ts:~ts/~b", [Module, Function, Arity])
    end;
spell(_) ->
    <<>>.
