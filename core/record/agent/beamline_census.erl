%% What is there before the recording begins: the node itself, its groups, and its processes and ports.
-module(beamline_census).
-export([topology/0, groups/0, describe/1, describe_all/2, name/1, spell/1, title/1]).

-type description() :: {process, pid(), Name :: term(), Label :: term(), Entry :: term(), Behaviour :: atom(),
                        Parent :: term(), Location :: term(), Links :: [pid()]} |
                       {port, port(), Name :: term(), Driver :: binary(), Owner :: pid()}.

-define(DESCRIBED_AT_ONCE, 1000).
%% Before OTP 26.2 a dictionary can only be copied whole.
-define(LARGEST_HEAP_COPIED, 200000).

%% {Processors, Cores in each, Threads in each}, or zeros where the VM cannot tell.
-spec topology() -> {non_neg_integer(), non_neg_integer(), non_neg_integer()}.
topology() ->
    Levels = erlang:system_info(cpu_topology),
    Logical = count(logical, Levels),
    Processors = max(count(processor, Levels), 1),
    Cores = max(count(core, Levels), Processors),
    case Logical > 0 andalso Logical rem Cores =:= 0 andalso Cores rem Processors =:= 0 of
        true -> {Processors, Cores div Processors, Logical div Cores};
        false -> {0, 0, 0}
    end.

-spec count(atom(), term()) -> non_neg_integer().
count(Level, Entries) when is_list(Entries) -> lists:sum([count(Level, Entry) || Entry <- Entries]);
count(Level, Entry) when element(1, Entry) =:= Level -> 1;
count(Level, Entry) when is_tuple(Entry) -> count(Level, element(tuple_size(Entry), Entry));
count(_, _) -> 0.

-spec groups() -> [tuple()].
groups() ->
    [{group, beamline_shape:term(element(1, Group)), [Node || Node <- element(tuple_size(Group), Group), is_atom(Node)]} ||
        Key <- [global_groups, s_groups], Group <- application:get_env(kernel, Key, []),
        is_list(element(tuple_size(Group), Group))].

%% Sends the descriptions, and gives each process with its entry point.
-spec describe_all(beamline_link:link(), [pid() | port()]) -> [{pid(), term()}].
describe_all(_, []) ->
    [];
describe_all(Link, Actors) ->
    describe_all(Link, Actors, [], 0, global_names()).

-spec describe_all(beamline_link:link(), [pid() | port()], [description()], non_neg_integer(), map()) ->
          [{pid(), term()}].
describe_all(Link, [Actor | Others], Batch, Count, Globals) when Count < ?DESCRIBED_AT_ONCE ->
    Named = [case element(3, Found) of [] -> setelement(3, Found, maps:get(Actor, Globals, [])); _ -> Found end ||
                Found <- describe(Actor)],
    describe_all(Link, Others, Named ++ Batch, Count + 1, Globals);
describe_all(Link, Actors, Batch, _, Globals) ->
    beamline_link:records(Link, Batch),
    [{Pid, Entry} || {process, Pid, _, _, Entry, _, _, _, _} <- lists:reverse(Batch)] ++
        case Actors of [] -> []; _ -> describe_all(Link, Actors, [], 0, Globals) end.

-spec global_names() -> #{term() => atom()}.
global_names() ->
    try maps:from_list([{global:whereis_name(Name), Name} || Name <- global:registered_names(), is_atom(Name)])
    catch error:badarg -> #{}
    end.

%% Empty if it has gone.
-spec describe(pid() | port()) -> [description()].
describe(Port) when is_port(Port) ->
    case [erlang:port_info(Port, Item) || Item <- [registered_name, name, connected]] of
        [Name, {name, Driver}, {connected, Owner}] ->
            [{port, Port, case Name of {_, Atom} -> Atom; _ -> [] end, beamline_link:text("~ts", [Driver]), Owner}];
        _ ->
            []
    end;
describe(Pid) ->
    case process_info(Pid, [registered_name, initial_call, parent, links, total_heap_size, current_stacktrace]) of
        undefined ->
            [];
        [{_, Name}, {_, Initial}, {_, Parent}, {_, Links}, {_, Heap}, {_, Trace}] ->
            Stack = [{Module, Function, Arity} || {Module, Function, Arity, _} <- Trace],
            [Label, Call] = look_up(Pid, ['$process_label', '$initial_call'], Heap),
            {Entry, Behaviour} = entry(Call, Initial, Stack),
            [{process, Pid, Name, [beamline_shape:term(Label) || Label =/= undefined], Entry, Behaviour, Parent,
              hd(Stack ++ [undefined]), [Other || Other <- Links, is_pid(Other), Other < Pid]}]
    end.

-spec look_up(pid(), [atom()], non_neg_integer()) -> list().
look_up(Pid, Keys, Heap) ->
    Pairs = try apply(erlang, process_info, [Pid, [{dictionary, Key} || Key <- Keys]]) of
                undefined -> [];
                Found -> [{Key, Value} || {{dictionary, Key}, Value} <- Found]
            catch error:badarg ->
                [Pair || Heap =< ?LARGEST_HEAP_COPIED, {_, All} <- [process_info(Pid, dictionary)], Pair <- All]
            end,
    [case lists:keyfind(Key, 1, Pairs) of {_, Value} -> Value; false -> undefined end || Key <- Keys].

-spec entry(term(), mfa(), [mfa()]) -> {term(), atom()}.
entry({Kind, Module, 1}, _, _) when is_atom(Module), Kind =:= supervisor orelse Kind =:= supervisor_bridge ->
    {{Module, init, 1}, Kind};
entry({Module, Function, Arity} = Call, _, Stack) when is_atom(Module), is_atom(Function), is_integer(Arity) ->
    {Call, hd([Caller || {Caller, _, _} <- lists:reverse(Stack),
                         lists:member(Caller, [gen_server, gen_statem, gen_event])] ++ [undefined])};
entry(_, {Wrapper, _, _} = Initial, Stack) when Wrapper =:= erlang; Wrapper =:= proc_lib ->
    {lists:last([Initial | [Frame || {Module, _, _} = Frame <- Stack, Module =/= proc_lib]]), undefined};
entry(_, Initial, _) ->
    {Initial, undefined}.

%% "inventory <0.312.0>", as the pages name a process.
-spec title(pid()) -> binary().
title(Pid) ->
    beamline_link:text("~ts~w", [[[Name, " "] || Name <- [name(Pid)], Name =/= <<>>], Pid]).

%% Its registered name, else its entry point. Empty if it has gone.
-spec name(pid()) -> binary().
name(Pid) ->
    case describe(Pid) of
        [{process, _, [], _, Entry, _, _, _, _}] ->
            spell(Entry);
        [{process, _, Atom, _, _, _, _, _, _}] ->
            beamline_link:text("~ts", [case atom_to_list(Atom) of "Elixir." ++ Alias -> Alias; Name -> Name end]);
        _ -> <<>>
    end.

-spec spell(mfa() | undefined) -> binary().
spell({Module, Function, Arity}) ->
    case atom_to_list(Module) of
        "Elixir." ++ Alias -> beamline_link:text("~ts.~ts/~b", [Alias, Function, Arity]);
        _ -> beamline_link:text("~ts:~ts/~b", [Module, Function, Arity])
    end;
spell(undefined) ->
    <<>>.
