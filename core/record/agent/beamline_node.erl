%% What the agent knows of the node as a whole.
-module(beamline_node).
-export([describe/3, describe_aspects/1, cookies/0, is_booting/1]).

%% The records that a recording starts with.
-spec describe(beamline_agent:settings(), beamline_select:selection(), [pid() | port()]) ->
    [tuple()].
describe(#{mode := Mode, backend := Backend} = Settings, Selection, Own) ->
    Recorder =
        case Mode of
            trace -> Backend;
            _ -> Mode
        end,
    HasRuns = Mode =:= trace andalso not lists:member(run, map_get(dropped_kinds, Settings)),
    Node =
        {node, self(), erlang:time_offset(), erlang:monotonic_time(),
            list_to_binary(erlang:system_info(otp_release)), Recorder,
            erlang:system_info(schedulers), topology(), HasRuns,
            beamline_select:is_everyone(Selection), map_get(expected, Settings), Own},
    {ok, Host} = inet:gethostname(),
    [Node, {host, list_to_binary(Host), program(Settings)} | describe_aspects(Settings)].

%% Never its arguments. A release's boot script has its name and its version.
-spec program(beamline_agent:settings()) -> binary().
program(#{program := Program}) ->
    Program;
program(_) ->
    case {init:script_id(), init:get_argument(progname)} of
        {{Name, Version}, _} when Name =/= "Erlang/OTP" ->
            beamline_link:text("~ts ~ts", [Name, Version]);
        {_, {ok, [[Path | _] | _]}} ->
            beamline_link:text("~ts", [filename:basename(Path)]);
        _ ->
            <<"erl">>
    end.

%% Those that are sent again after a switch.
-spec describe_aspects(beamline_agent:settings()) -> [tuple()].
describe_aspects(#{aspects := Aspects} = Settings) ->
    case lists:member(groups, Aspects) of
        true -> [{facts, facts(Settings)} | groups()];
        false -> [{facts, facts(Settings)}]
    end.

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
count(Level, Entries) when is_list(Entries) -> lists:sum([count(Level, One) || One <- Entries]);
count(Level, Entry) when element(1, Entry) =:= Level -> 1;
count(Level, Entry) when is_tuple(Entry) -> count(Level, element(tuple_size(Entry), Entry));
count(_, _) -> 0.

-spec groups() -> [tuple()].
groups() ->
    Configured =
        application:get_env(kernel, global_groups, []) ++ application:get_env(kernel, s_groups, []),
    lists:filtermap(fun group/1, Configured).

%% Its name comes first and its nodes last, with or without a publish type between them.
-spec group(tuple()) -> {true, tuple()} | false.
group(Group) ->
    case element(tuple_size(Group), Group) of
        Nodes when is_list(Nodes) ->
            {true,
                {group, beamline_shape:name(element(1, Group)),
                    lists:filter(fun erlang:is_atom/1, Nodes)}};
        _ ->
            false
    end.

%% Names of what holds, as core/import/spool/records.c lists them.
-spec facts(beamline_agent:settings()) -> [atom()].
facts(Settings) ->
    #{mode := Mode, backend := Backend, aspects := Aspects, dropped_kinds := Dropped} = Settings,
    IsTraced = Mode =:= trace andalso (Backend =:= nif orelse Backend =:= bifs),
    Traces = fun(Aspect, Kinds) ->
        IsTraced andalso lists:member(Aspect, Aspects) andalso Kinds -- Dropped =:= Kinds
    end,
    IsUnconfirmed = fun(Part) -> not lists:member(Part, maps:get(layout, Settings, [])) end,
    Facts = [
        {traces_gc, Traces(gc, [gc])},
        {traces_messages,
            Traces(messages, [send, 'receive']) andalso map_get(message_filters, Settings) =:= []},
        {samples_stacks, map_get(sampler, Settings) =:= signals},
        {never_spins, never_spins()},
        {guesses_states, IsTraced andalso Backend =:= nif andalso IsUnconfirmed(states)},
        {missed_boot, is_booting(Settings) andalso has_started_applications()}
    ],
    [Name || {Name, true} <- Facts].

%% Whether it was started with +sbwt none.
-spec never_spins() -> boolean().
never_spins() ->
    case prim_file:read_file("/proc/self/cmdline") of
        {ok, Words} ->
            binary:match(Words, [<<0, "-sbwt", 0, "none", 0>>, <<0, "-sbwtnone", 0>>]) =/= nomatch;
        {error, _} ->
            false
    end.

%% A release starts its applications from its boot script, before any -eval.
-spec has_started_applications() -> boolean().
has_started_applications() ->
    Started = ets:select(ac_tab, [{{{application_master, '$1'}, '_'}, [], ['$1']}]),
    Started -- [kernel, sasl] =/= [].

%% Whether this is a command's VM, which waits for the recording to begin.
-spec is_booting(beamline_agent:settings()) -> boolean().
is_booting(#{booting := _, delay := 0}) -> true;
is_booting(_) -> false.

%% Its own, those for other nodes, and any that was given for when distribution starts.
-spec cookies() -> [atom()].
cookies() ->
    Given =
        case init:get_argument(setcookie) of
            {ok, Arguments} -> [list_to_atom(lists:last(Words)) || [_ | _] = Words <- Arguments];
            error -> []
        end,
    InUse =
        case is_alive() of
            true -> [erlang:get_cookie(Node) || Node <- [node() | nodes(known)]];
            false -> []
        end,
    lists:usort(Given ++ InUse) -- [nocookie].
