%% What the agent knows of the node as a whole.
-module(beamline_node).
-export([describe/3, cookies/0, is_booting/1]).

%% The records that a recording starts with.
-spec describe(beamline_agent:settings(), beamline_select:selection(), [pid() | port()]) -> [tuple()].
describe(#{mode := Mode, backend := Backend, aspects := Aspects} = Settings, Selection, Own) ->
    Recorder = case Mode of
                   trace -> Backend;
                   _ -> Mode
               end,
    HasRuns = Mode =:= trace andalso not lists:member(run, map_get(dropped_kinds, Settings)),
    Node = {node, self(), erlang:time_offset(), erlang:monotonic_time(),
            list_to_binary(erlang:system_info(otp_release)), Recorder, erlang:system_info(schedulers),
            beamline_census:topology(), HasRuns, beamline_select:is_everyone(Selection),
            map_get(expected, Settings), Own},
    Groups = case lists:member(groups, Aspects) of
                 true -> beamline_census:groups();
                 false -> []
             end,
    [Node, {facts, facts(Settings)} | Groups].

%% Names of what holds, as core/import/spool/records.c lists them.
-spec facts(beamline_agent:settings()) -> [atom()].
facts(#{mode := Mode, backend := Backend, aspects := Aspects, dropped_kinds := Dropped} = Settings) ->
    IsTraced = Mode =:= trace andalso (Backend =:= nif orelse Backend =:= bifs),
    Traces = fun(Aspect, Kinds) ->
                     IsTraced andalso lists:member(Aspect, Aspects) andalso Kinds -- Dropped =:= Kinds
             end,
    IsUnconfirmed = fun(Part) -> not lists:member(Part, maps:get(layout, Settings, [])) end,
    Facts = [{traces_gc, Traces(gc, [gc])},
             {traces_messages, Traces(messages, [send, 'receive'])},
             {never_spins, never_spins()},
             {guesses_states, IsTraced andalso Backend =:= nif andalso IsUnconfirmed(states)},
             {missed_boot, is_booting(Settings) andalso has_started_applications()}],
    [Name || {Name, true} <- Facts].

%% Whether it was started with +sbwt none.
-spec never_spins() -> boolean().
never_spins() ->
    case prim_file:read_file("/proc/self/cmdline") of
        {ok, Words} -> binary:match(Words, [<<0, "-sbwt", 0, "none", 0>>, <<0, "-sbwtnone", 0>>]) =/= nomatch;
        {error, _} -> false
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
    Given = case init:get_argument(setcookie) of
                {ok, Arguments} -> [list_to_atom(lists:last(Words)) || [_ | _] = Words <- Arguments];
                error -> []
            end,
    InUse = [erlang:get_cookie(Node) || is_alive(), Node <- [node() | nodes(known)]],
    lists:usort(Given ++ InUse) -- [nocookie].
