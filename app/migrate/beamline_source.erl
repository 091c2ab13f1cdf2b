%% Migrates the text of one file.
-module(beamline_source).
-export([read/1, macros/1, migrate/3]).
-export_type([source/0]).

-include("beamline_tokens.hrl").

-type form() :: [beamline_tokens:token()].
-type source() :: {Encoding :: utf8 | latin1, string()}.
-type fault() :: {error, non_neg_integer(), io_lib:chars()}.

%% Bytes that are no UTF-8 are kept as they are, as Latin-1.
-spec read(binary()) -> source().
read(Bytes) ->
    case unicode:characters_to_list(Bytes) of
        Text when is_list(Text) -> {utf8, Text};
        _ -> {latin1, binary_to_list(Bytes)}
    end.

%% The name and the other tokens of each -define.
-spec macros([form()]) -> [{atom(), form()}].
macros(Forms) ->
    [{Name, Rest} || [?IS('-'), ?ATOM(define), _, #token{value = Name} | Rest] <- Forms].

%% Gives the new bytes, what was left with its lines, and the functions that had anything of the old
%% API. `Shared' are the macros of all headers.
-spec migrate(source(), beamline_adapter:adapter(), [{atom(), form()}]) ->
    {ok, binary() | unchanged, [{non_neg_integer(), io_lib:chars()}], [{atom(), atom()}]} | fault().
migrate({Encoding, Text}, Adapter, Shared) ->
    try
        Forms = scan(Text),
        Scope = new_scope(Forms, Adapter, macros(Forms) ++ Shared, lists:member($\r, Text)),
        Migrated = [migrate_form(Form, Scope) || Form <- Forms],
        Final = [drop_imports(Form, Migrated, Shared, Scope) || Form <- Migrated],
        Module = [Name || [?IS('-'), ?ATOM(module), _, ?ATOM(Name) | _] <- Forms],
        Notes = [beamline_leftovers:find(Form, Scope) || Form <- Final],
        Seen = [
            {Own, Name}
         || {[?ATOM(Name) | _] = Form, New, Left} <- lists:zip3(Forms, Final, Notes),
            Form =/= New orelse Left =/= [],
            Own <- Module
        ],
        {ok, print(Final, Forms, Encoding), lists:append(Notes), Seen}
    catch
        throw:{error, _, _} = Fault -> Fault
    end.

-spec print([form()], [form()], utf8 | latin1) -> binary() | unchanged.
print(Same, Same, _) ->
    unchanged;
print(Forms, Old, Encoding) ->
    Text = lists:flatten(beamline_tokens:text(lists:append(Forms))),
    Bytes = unicode:characters_to_binary(Text, unicode, Encoding),
    Count = fun(All) -> length([Form || Form <- All, parse(Form) =:= hidden]) end,
    try is_binary(Bytes) andalso Count(scan(Text)) =< Count(Old) of
        true -> Bytes;
        false -> throw({error, 1, "its new text would not parse"})
    catch
        throw:{error, Line, _} -> throw({error, Line, "its new text would not parse"})
    end.

-spec scan(string()) -> [form()].
scan(Text) ->
    case beamline_tokens:scan(Text) of
        {ok, Forms} -> Forms;
        Fault -> throw(Fault)
    end.

%% A form that parses only once its macros are expanded is `hidden'.
-spec parse(form()) -> ok | hidden.
parse([?IS(eof)]) ->
    ok;
parse([?IS('-'), #token{value = Kind} | _] = Form) when Kind =/= record ->
    case lists:last(Form) of
        ?IS(dot) -> ok;
        _ -> throw({error, (hd(Form))#token.line, "its last form has no full stop"})
    end;
parse(Form) ->
    case {beamline_tokens:parse(Form), lists:keymember('?', #token.category, Form)} of
        {{ok, _}, _} -> ok;
        {_, true} -> hidden;
        {{error, 0, _}, false} -> throw({error, (hd(Form))#token.line, "its last form is cut"});
        {Fault, false} -> throw(Fault)
    end.

-spec new_scope([form()], beamline_adapter:adapter(), [{atom(), form()}], boolean()) ->
    beamline_inline:scope().
new_scope(Forms, #{old := Old, rules := Rules} = Adapter, Macros, HasReturns) ->
    Imports = [{Module, Rest} || [?IS('-'), ?ATOM(import), _, ?ATOM(Module) | Rest] <- Forms],
    Entries = [{From, Entry} || {From, Rest} <- Imports, Entry <- beamline_leftovers:entries(Rest)],
    Own = [
        {Name, length(beamline_tokens:split(Given, ','))}
     || Imports =/= [],
        [?IS(atom) | _] = Form <- Forms,
        {ok, [?ATOM(Name), #group{items = Given} | _]} <- [beamline_tokens:nest(Form)]
    ],
    Bodies = beamline_tokens:flatten(lists:append([Body || #{body := Body} <- maps:values(Rules)])),
    NamesOld = lists:any(fun(Form) -> lists:keymember(Old, #token.value, Form) end, Forms),
    Adapter#{
        %% A macro can use a variable of the function around it.
        taken => lists:usort([Name || NamesOld, {_, Rest} <- Macros, Name <- free_variables(Rest)]),
        tokens => [],
        locals => [],
        is_repeated => false,
        is_macro => false,
        defined => [Name || [?ATOM(Name) | _] <- Forms] ++ [Name || {_, {Name, _}} <- Entries],
        imported => [Entry || {From, Entry} <- Entries, From =:= Old] -- Own,
        aliases => [Name || {Name, [?IS(','), ?ATOM(Value), _, _]} <- Macros, Value =:= Old],
        keeps_module => [Token || ?ATOM(Name) = Token <- Bodies, Name =:= Old] =/= [],
        line_break => [$\r || HasReturns] ++ "\n"
    }.

%% Of what follows a macro's name.
-spec free_variables(form()) -> [atom()].
free_variables([?IS('(') | Rest]) ->
    {Parameters, Body} = lists:splitwith(fun(?IS(Category)) -> Category =/= ')' end, Rest),
    lists:usort(beamline_tokens:variables(Body)) -- beamline_tokens:variables(Parameters);
free_variables(Body) ->
    beamline_tokens:variables(Body).

-spec migrate_form(form(), beamline_inline:scope()) -> form().
migrate_form(Form, #{old := Old, imported := Imported, taken := Taken} = Scope) ->
    Names = [Old | [Name || {Name, _} <- Imported]],
    IsNamed = fun(#token{value = Name}) -> lists:member(Name, Names) end,
    case parse(Form) =:= ok andalso lists:any(IsNamed, Form) andalso beamline_tokens:nest(Form) of
        {ok, [?IS('-') | _] = Items} ->
            Own = Scope#{taken := beamline_tokens:variables(Form) ++ Taken},
            beamline_tokens:flatten(beamline_calls:migrate(Items, Own));
        {ok, Items} ->
            beamline_tokens:flatten(beamline_calls:migrate(Items, Scope));
        _ ->
            Form
    end.

%% An import stays while anything could still use it: in a header, for a header's macro, or for a
%% form that was left.
-spec drop_imports(form(), [form()], [{atom(), form()}], beamline_inline:scope()) -> form().
drop_imports([?IS('-'), ?ATOM(import), _, ?ATOM(Old) | _] = Form, Forms, Shared, Scope) when
    Old =:= map_get(old, Scope)
->
    IsModule = [] =/= [Own || [?IS('-'), ?ATOM(module) | _] = Own <- Forms],
    Left = [Own || Own <- Forms, parse(Own) =:= hidden] ++ [Body || {_, Body} <- Shared],
    Called = lists:flatmap(fun local_calls/1, Left),
    IsKept = fun
        ([?ATOM(Name), _, #token{value = Arity}]) ->
            not is_map_key({Name, Arity}, map_get(rules, Scope)) orelse lists:member(Name, Called);
        (_) ->
            true
    end,
    case IsModule andalso beamline_tokens:nest(Form) of
        {ok, [Dash, Word, #group{items = [Module, Comma, #group{} = List]} = Group, Dot]} ->
            case keep_entries(List#group.items, IsKept) of
                [] ->
                    [Dash#token{category = eof, text = "", before = without_last_break(Dash)}];
                Kept ->
                    Items = [Module, Comma, List#group{items = Kept}],
                    beamline_tokens:flatten([Dash, Word, Group#group{items = Items}, Dot])
            end;
        _ ->
            Form
    end;
drop_imports(Form, _, _, _) ->
    Form.

-spec keep_entries(beamline_tokens:items(), fun((list()) -> boolean())) -> beamline_tokens:items().
keep_entries(Items, IsKept) ->
    Entries = beamline_tokens:split(Items, ','),
    case lists:filter(IsKept, Entries) of
        Entries ->
            Items;
        [] ->
            [];
        Kept ->
            Joined = lists:append(lists:join(beamline_tokens:new(","), Kept)),
            beamline_tokens:with_before((beamline_tokens:first(Items))#token.before, Joined)
    end.

-spec without_last_break(beamline_tokens:token()) -> string().
without_last_break(#token{before = Before}) ->
    case lists:reverse(Before) of
        "\n\r" ++ Rest -> lists:reverse(Rest);
        "\n" ++ Rest -> lists:reverse(Rest);
        _ -> Before
    end.

-spec local_calls(form()) -> [atom()].
local_calls([?IS(':'), _ | Rest]) -> local_calls(Rest);
local_calls([?ATOM(Name), ?IS('(') | Rest]) -> [Name | local_calls(Rest)];
local_calls([_ | Rest]) -> local_calls(Rest);
local_calls([]) -> [].
