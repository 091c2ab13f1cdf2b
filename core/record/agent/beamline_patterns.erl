%% Which functions are traced. The VM can only trace all of a module as it loads, or none of it. So
%% every new module starts wholly traced and is narrowed when we hear of it, and the importer leaves
%% out the calls that nobody asked for.
-module(beamline_patterns).
-export([
    start/3,
    switch/2,
    set_paused/4,
    narrow/2,
    forget/2,
    refresh/1,
    set_notes/1,
    wanted_functions/1,
    is_wanted/2
]).
-export_type([patterns/0, pattern/0]).

-type pattern() ::
    {app, atom()} | {like, string(), atom(), arity() | '_'} | beamline_claims:which().

%% The user's patterns are numbered from 1.
-record(patterns, {
    trace :: beamline_trace:trace(),
    link :: beamline_link:link(),
    kind :: local | count,
    %% The functions whose entries and returns are seen: those of --around and of --span.
    gates :: [{mfa(), beamline_matches:clauses()}],
    %% What a new module is traced with, and the functions that have patterns for their arguments.
    wide :: term(),
    matched :: [{mfa(), pos_integer() | around, beamline_matches:clauses()}],
    notes :: [{mfa(), Specification :: list()}],
    seen :: #{module() => true},
    apps :: [{pos_integer(), atom()}],
    likes :: [{pos_integer(), pattern()}],
    compared = #{} :: #{module() => true},
    unmatched :: [pos_integer()],
    wanted = #{} :: #{atom() => [{pos_integer(), atom(), arity() | '_'}]}
}).
-opaque patterns() :: #patterns{}.

-spec start(beamline_trace:trace(), beamline_link:link(), beamline_agent:settings()) -> patterns().
start(Trace, Link, #{mode := Mode, calls := Calls, around_gates := Arounds} = Settings) ->
    Numbered = lists:enumerate([Pattern || {_, Pattern, _} <- Calls]),
    {Kind, Wide} =
        case Mode of
            count -> {count, true};
            _ -> {local, beamline_matches:of_calls([Clauses || {_, _, Clauses} <- Calls])}
        end,
    Gates = Arounds ++ span_gates(Settings),
    Matched =
        [{Which, Number, Own} || {Number, {_, Which, [_ | _] = Own}} <- lists:enumerate(Calls)] ++
            [{Which, around, Own} || {Which, [_ | _] = Own} <- Arounds],
    %% Only a module that is there can have a pattern for each function from its first call on.
    _ = code:ensure_modules_loaded(
        [Module || {{Module, _, _}, _, _} <- Matched] ++
            [Module || {{Module, _, _}, [_ | _]} <- Gates]
    ),
    Patterns = #patterns{
        trace = Trace,
        link = Link,
        kind = Kind,
        gates = Gates,
        wide = Wide,
        matched = Matched,
        notes = notes(Settings),
        seen = maps:from_keys(erlang:loaded(), true),
        apps = [{Number, App} || {Number, {app, App}} <- Numbered],
        likes = [Like || {_, {like, _, _, _}} = Like <- Numbered],
        unmatched = [Number || {Number, _} <- Numbered]
    },
    beamline_link:records(Link, [{pattern, Text} || {Text, _, _} <- Calls]),
    case Calls of
        [] -> ok;
        _ -> beamline_claims:set_on_load(Trace, Wide, Kind)
    end,
    set_gates(Trace, Gates),
    Named = lists:foldl(fun want/2, Patterns, [Pattern || {_, {_, _, _}} = Pattern <- Numbered]),
    Found = find_modules(Named),
    lists:foreach(
        fun({Function, Own}) -> beamline_claims:set(Trace, Function, Own, local) end,
        own_specifications(Found)
    ),
    refresh(Found).

%% A call of the function of --around opens the gate, so it has to fit that pattern. Any other
%% function is traced whole if a pattern with no arguments wants it too.
-spec own_specifications(patterns()) -> [{mfa(), list()}].
own_specifications(#patterns{matched = Matched} = Patterns) ->
    [
        {Function, beamline_matches:of_calls(Clauses)}
     || Function <- lists:usort([Which || {Which, _, _} <- Matched]),
        [_ | _] = Numbers <- [wanting(Function, Patterns)],
        Own <- [[{Number, Its} || {Which, Number, Its} <- Matched, Which =:= Function]],
        Clauses <- [
            case lists:keyfind(around, 1, Own) of
                {around, OfGate} -> [OfGate];
                false -> [proplists:get_value(Number, Own, any) || Number <- Numbers]
            end
        ]
    ].

-spec set_own_specifications(patterns()) -> ok.
set_own_specifications(#patterns{trace = Trace} = Patterns) ->
    lists:foreach(
        fun({Function, Own}) -> beamline_trace:function(Trace, Function, Own, [local]) end,
        own_specifications(Patterns)
    ).

-spec switch(beamline_agent:settings(), patterns()) -> patterns().
switch(Settings, #patterns{trace = Trace, notes = Before} = Patterns) ->
    Notes = notes(Settings),
    Ours = [
        Function
     || {Function, Specification} <- Before -- Notes,
        beamline_trace:info(Trace, Function, meta_match_spec) =:= Specification
    ],
    lists:foreach(fun(Function) -> beamline_claims:unset(Trace, Function, meta) end, Ours),
    refresh(Patterns#patterns{notes = Notes}).

%% A pattern slows its function even where no process has the flag for calls.
-spec set_paused(beamline_budget:kind(), boolean(), beamline_agent:settings(), patterns()) ->
    patterns().
set_paused(events, _, #{calls := []}, Patterns) ->
    Patterns;
set_paused(events, IsPaused, _, #patterns{trace = Trace, wanted = Wanted} = Patterns) ->
    All = [
        {Module, Name, Arity}
     || {Module, Functions} <- maps:to_list(Wanted), {_, Name, Arity} <- Functions
    ],
    Set = fun(Which, Specification) ->
        beamline_trace:function(Trace, Which, not IsPaused andalso Specification, [local])
    end,
    Set(on_load, Patterns#patterns.wide),
    lists:foreach(fun(Which) -> Set(Which, specification(Which, Patterns)) end, All),
    _ = IsPaused orelse set_own_specifications(Patterns),
    Patterns;
set_paused(spans, IsPaused, #{aspects := Aspects, around := Around} = Settings, Patterns) ->
    Set = fun({Function, _}) ->
        Specification = not IsPaused andalso gate_of(Function, Patterns#patterns.gates),
        beamline_trace:function(Patterns#patterns.trace, Function, Specification, [meta])
    end,
    lists:foreach(Set, [Gate || {Which, _} = Gate <- span_gates(Settings), Which =/= Around]),
    switch(Settings#{aspects := Aspects -- [requests || IsPaused]}, Patterns).

-spec specification(beamline_claims:which(), patterns()) -> term().
specification(_, #patterns{kind = count}) ->
    true;
specification(Which, #patterns{matched = Matched}) ->
    case [Its || {Function, Number, Its} <- Matched, Function =:= Which, Number =/= around] of
        [] -> beamline_matches:of_calls([any]);
        Own -> beamline_matches:of_calls(Own)
    end.

-spec span_gates(beamline_agent:settings()) -> [{mfa(), beamline_matches:clauses()}].
span_gates(#{aspects := Aspects, span_gates := Gates}) ->
    [Gate || lists:member(requests, Aspects), Gate <- Gates].

-spec gate_of(mfa(), [{mfa(), beamline_matches:clauses()}]) -> list().
gate_of(Function, Gates) ->
    beamline_matches:of_gates([Gate || {Which, _} = Gate <- Gates, Which =:= Function]).

-spec set_gates(beamline_trace:trace(), [{mfa(), beamline_matches:clauses()}]) -> ok.
set_gates(_, []) ->
    ok;
set_gates(Trace, Gates) ->
    beamline_claims:set_on_load(Trace, beamline_matches:of_gates(Gates), meta),
    lists:foreach(
        fun(One) -> beamline_claims:set(Trace, One, gate_of(One, Gates), meta) end,
        proplists:get_keys(Gates)
    ).

%% Calls that say something by their arguments, in whichever process they are made.
-spec notes(beamline_agent:settings()) -> [{mfa(), list()}].
notes(#{aspects := Aspects} = Settings) ->
    OfSpans = [Note || lists:member(requests, Aspects), Note <- span_notes(Settings)],
    Traced = traced_notes(Settings),
    [{Function, beamline_matches:of_notes(Arguments, note)} || {Function, Arguments} <- Traced] ++
        OfSpans.

%% The return of finish_loading/1 tells that telemetry may have been loaded, or loaded again. A
%% command would load it by its first event, which would then be missed.
-spec span_notes(beamline_agent:settings()) -> [{mfa(), list()}].
span_notes(#{backend := Backend, span_probes := Marks} = Settings) ->
    Specification = [Clause || Backend =/= nif, Clause <- beamline_matches:of_notes('_', span)],
    Loading = {erlang, finish_loading, 1},
    Probes =
        [{dyntrace, put_tag, 1} | [{dyntrace, p, Arity} || Arity <- lists:seq(1, 8)]] ++
            [{dyntrace, pn, Arity} || Arity <- lists:seq(1, 9)],
    _ = code:ensure_modules_loaded([telemetry || is_map_key(booting, Settings)]),
    _ = [code:ensure_loaded(dyntrace) || Marks =/= []],
    Functions = [{telemetry, execute, 3} | [Probe || Marks =/= [], Probe <- Probes]],
    [
        {Loading, beamline_matches:of_gates([{Loading, any}])}
        | [{Function, Specification} || Function <- Functions]
    ].

-spec traced_notes(beamline_agent:settings()) -> [{mfa(), Arguments :: term()}].
traced_notes(#{mode := trace, aspects := Aspects, backend := Backend}) ->
    %% A process as the tracer would be sent a copy of each child's arguments.
    OfChildren = [
        {supervisor, report_progress, Arity}
     || Backend =:= nif, lists:member(labels, Aspects), Arity <- [2, 3]
    ],
    Functions =
        [{auth, set_cookie, 2} | OfChildren] ++ lists:flatmap(fun noted_functions/1, Aspects),
    _ = code:ensure_modules_loaded(lists:usort([Module || {Module, _, _} <- Functions])),
    [{{erlang, process_flag, 2}, [sensitive, true]} | [{Function, '_'} || Function <- Functions]];
traced_notes(_) ->
    [].

-spec noted_functions(atom()) -> [mfa()].
noted_functions(labels) ->
    [{proc_lib, set_label, 1}];
noted_functions(sequences) ->
    [{et, trace_me, 5}];
noted_functions(groups) ->
    [
        {s_group, new_s_group, 2},
        {s_group, delete_s_group, 1},
        {s_group, add_nodes, 2},
        {s_group, remove_nodes, 2}
    ];
noted_functions(_) ->
    [].

-spec want({pos_integer(), beamline_claims:which()}, patterns()) -> patterns().
want({Number, {Module, Name, Arity} = Which}, #patterns{trace = Trace, kind = Kind} = Patterns) ->
    beamline_link:records(Patterns#patterns.link, [{wanted, Number, Which}]),
    %% Setting a counter twice resets it, which can crash the VM.
    case is_covered(Module, Patterns) of
        true -> ok;
        false -> beamline_claims:set(Trace, Which, specification(Which, Patterns), Kind)
    end,
    Wanted = Patterns#patterns.wanted,
    Functions = [{Number, Name, Arity} | maps:get(Module, Wanted, [])],
    Patterns#patterns{wanted = Wanted#{Module => Functions}}.

%% Whether all of a module is traced for us already: by an earlier pattern, or as it loaded.
-spec is_covered(atom(), patterns()) -> boolean().
is_covered('_', Patterns) ->
    is_map_key('_', Patterns#patterns.wanted);
is_covered(Module, Patterns) ->
    wanting({Module, module_info, 0}, Patterns) =/= [] orelse is_wide(Module, Patterns).

-spec is_wide(module(), patterns()) -> boolean().
is_wide(Module, #patterns{trace = Trace, kind = local, wide = Wide}) ->
    beamline_trace:info(Trace, {Module, module_info, 0}, match_spec) =:= Wide;
is_wide(Module, #patterns{trace = Trace, kind = count}) ->
    beamline_claims:is_set(Trace, {Module, module_info, 0}, count) andalso
        is_list(beamline_trace:info(Trace, {Module, module_info, 0}, call_time)).

%% The numbers of the patterns that want a function.
-spec wanting(mfa(), patterns()) -> [pos_integer()].
wanting({Module, Function, Arity}, #patterns{wanted = Wanted}) ->
    [
        Number
     || {Number, Name, Count} <- maps:get(Module, Wanted, []) ++ maps:get('_', Wanted, []),
        Name =:= '_' orelse Name =:= Function,
        Count =:= '_' orelse Count =:= Arity
    ].

%% Whether any of its functions is.
-spec is_wanted(module(), patterns()) -> boolean().
is_wanted(Module, #patterns{wanted = Wanted}) ->
    is_map_key(Module, Wanted) orelse is_map_key('_', Wanted).

-spec wanted_functions(patterns()) -> [mfa()].
wanted_functions(Patterns) ->
    [
        Function
     || Module <- erlang:loaded(),
        is_wanted(Module, Patterns),
        Function <- beamline_claims:functions_of(Module),
        wanting(Function, Patterns) =/= []
    ].

-spec narrow(module(), patterns()) -> patterns().
narrow(Module, #patterns{trace = Trace, gates = Gates, kind = Kind} = Before) ->
    Patterns = find_modules(Before),
    Marker = {Module, module_info, 0},
    %% It may yet turn out to be part of an application that is not loaded.
    IsUndecided =
        Patterns#patterns.apps =/= [] andalso
            application:get_application(Module) =:= undefined,
    case
        not IsUndecided andalso wanting(Marker, Patterns) =:= [] andalso is_wide(Module, Patterns)
    of
        true ->
            keep_only(Trace, Module, fun(Function) -> wanting(Function, Patterns) =/= [] end, Kind);
        false ->
            ok
    end,
    HasOwn = lists:keymember(Module, 1, [Which || {Which, _, _} <- Patterns#patterns.matched]),
    _ =
        HasOwn andalso beamline_trace:info(Trace, on_load, match_spec) =/= false andalso
            set_own_specifications(Patterns),
    IsGated =
        Gates =/= [] andalso
            beamline_matches:is_gate(beamline_trace:info(Trace, Marker, meta_match_spec)),
    _ = IsGated andalso narrow_gates(Trace, Module, Gates),
    Patterns.

-spec narrow_gates(beamline_trace:trace(), module(), [{mfa(), beamline_matches:clauses()}]) -> ok.
narrow_gates(Trace, Module, Gates) ->
    keep_only(Trace, Module, fun(Function) -> lists:keymember(Function, 1, Gates) end, meta),
    lists:foreach(
        fun(One) -> beamline_trace:function(Trace, One, gate_of(One, Gates), [meta]) end,
        [Function || {{Own, _, _} = Function, _} <- Gates, Own =:= Module]
    ).

%% What is wanted is never turned off, even for a moment.
-spec keep_only(
    beamline_trace:trace(),
    module(),
    fun((mfa()) -> boolean()),
    beamline_claims:kind()
) -> ok.
keep_only(Trace, Module, IsWanted, Kind) ->
    Unwanted =
        case lists:partition(IsWanted, beamline_claims:functions_of(Module)) of
            {[], _} -> [{Module, '_', '_'}];
            {_, Others} -> Others
        end,
    lists:foreach(fun(Which) -> beamline_claims:unset(Trace, Which, Kind) end, Unwanted).

%% Those of the applications and of the wildcards.
-spec find_modules(patterns()) -> patterns().
find_modules(#patterns{apps = Apps, likes = []} = Patterns) ->
    lists:foldl(fun find_app/2, Patterns, Apps);
find_modules(#patterns{apps = Apps, likes = Likes, compared = Compared} = Patterns) ->
    New = [Module || Module <- erlang:loaded(), not is_map_key(Module, Compared)],
    Found = [
        {Number, {Module, Function, Arity}}
     || {Number, {like, Name, Function, Arity}} <- Likes,
        Module <- New,
        beamline_matches:is_like(Module, Name)
    ],
    Seen = Patterns#patterns{compared = maps:merge(Compared, maps:from_keys(New, true))},
    lists:foldl(fun find_app/2, lists:foldl(fun want/2, Seen, Found), Apps).

%% Once it is loaded, its modules are wanted.
-spec find_app({pos_integer(), atom()}, patterns()) -> patterns().
find_app({Number, App}, #patterns{apps = Apps} = Patterns) ->
    case application:get_key(App, modules) of
        {ok, Modules} ->
            Found = Patterns#patterns{apps = lists:delete({Number, App}, Apps)},
            lists:foldl(fun want/2, Found, [{Number, {Module, '_', '_'}} || Module <- Modules]);
        undefined ->
            Patterns
    end.

%% Catches up with what has been loaded since the last call.
-spec refresh(patterns()) -> patterns().
refresh(Patterns) ->
    set_notes(Patterns),
    report_matches(narrow_new_modules(find_modules(Patterns))).

-spec set_notes(patterns()) -> ok.
set_notes(#patterns{trace = Trace, notes = Notes}) ->
    lists:foreach(fun(Note) -> set_note(Trace, Note) end, Notes).

%% Another tool's meta pattern is left in place.
-spec set_note(beamline_trace:trace(), {mfa(), term()}) -> ok.
set_note(Trace, {Function, Specification}) ->
    case beamline_trace:info(Trace, Function, meta) of
        false -> beamline_claims:set(Trace, Function, Specification, meta);
        _SetOrNotLoaded -> ok
    end.

%% For a module that is being loaded again, and so will be wholly counted again.
-spec forget(module(), patterns()) -> patterns().
forget(Module, #patterns{seen = Seen} = Patterns) ->
    Patterns#patterns{seen = maps:remove(Module, Seen)}.

%% Counting gives no events to hear of a module by.
-spec narrow_new_modules(patterns()) -> patterns().
narrow_new_modules(#patterns{kind = count, seen = Seen} = Patterns) ->
    New = [Module || Module <- erlang:loaded(), not is_map_key(Module, Seen)],
    lists:foldl(
        fun narrow/2,
        Patterns#patterns{seen = maps:merge(Seen, maps:from_keys(New, true))},
        New
    );
narrow_new_modules(Patterns) ->
    Patterns.

-spec report_matches(patterns()) -> patterns().
report_matches(#patterns{unmatched = []} = Patterns) ->
    Patterns;
report_matches(#patterns{unmatched = Unmatched, wanted = Wanted, link = Link} = Patterns) ->
    Matched = lists:usort([
        Number
     || {Module, Functions} <- maps:to_list(Wanted),
        {Number, _, _} <- Functions,
        lists:member(Number, Unmatched),
        Module =:= '_' orelse matches(Module, Number, Patterns)
    ]),
    beamline_link:records(Link, [{matched, Number} || Number <- Matched]),
    Patterns#patterns{unmatched = Unmatched -- Matched}.

-spec matches(module(), pos_integer(), patterns()) -> boolean().
matches(Module, Number, Patterns) ->
    lists:any(
        fun(Function) -> lists:member(Number, wanting(Function, Patterns)) end,
        beamline_claims:functions_of(Module)
    ).
